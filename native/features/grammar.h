#pragma once

#include "../grammar/packed_table.h"
#include "feature.h"

namespace moses_ff {

// The rule tables of a system, with one numbering of all their words.
class Grammar {
 public:
  struct Table {
    std::shared_ptr<const PackedTable> rules;
    size_t max_span;     // 0 for no limit
    size_t table_limit;  // rules kept for a source side; 0 for all
  };

  explicit Grammar(std::vector<Table> tables) : tables_(std::move(tables)) {
    for (const Table& table : tables_) {
      first_words_.push_back(words_.size());
      const Vocabulary& vocabulary = table.rules->words();
      for (uint32_t i = 0; i < vocabulary.size(); ++i) {
        words_.push_back({vocabulary[i], static_cast<uint32_t>(words_.size())});
      }
    }
    for (size_t gap = 0; gap < kMaxGaps; ++gap) {
      gaps_[kLabelX][gap] = {"[X][X]", kNoWord, static_cast<int>(gap)};
      gaps_[kLabelS][gap] = {"[X][S]", kNoWord, static_cast<int>(gap)};
    }
  }

  const std::vector<Table>& tables() const { return tables_; }
  const std::vector<Word>& words() const { return words_; }

  const Word* word(size_t table, Symbol symbol) const {
    return &words_[first_words_[table] + symbol - kFirstWord];
  }
  const Word* gap(Symbol label, size_t number) const { return &gaps_[label][number]; }

 private:
  std::vector<Table> tables_;
  std::vector<size_t> first_words_;
  std::vector<Word> words_;
  Word gaps_[kLabels][kMaxGaps];
};

}  // namespace moses_ff

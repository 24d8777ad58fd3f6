// How a rule's occurrences fit the parses of the corpus (Tu, Zhou and Zong 2015).
#pragma once

#include "../grammar/occurrences.h"
#include "key_index.h"
#include "table_chunk.h"

namespace moses_ff {

// The marks of an occurrence, from the lowest bit.
const std::vector<std::string> kMarkNames = {
    "source_well_formed",  "source_opens",       "source_closes", "source_first_linked",
    "source_last_linked",  "target_well_formed", "target_opens",  "target_closes",
    "target_first_linked", "target_last_linked", "well_formed"};

// Wang et al. (2010): all heads outside the words [begin, end) are one, counting a root's −1.
inline bool is_well_formed(const int16_t* heads, int begin, int end) {
  int outside = begin;
  for (int i = begin; i < end; ++i) {
    if (heads[i] >= begin && heads[i] < end) continue;
    if (outside != begin && outside != heads[i]) return false;
    outside = heads[i];
  }
  return outside != begin;
}

// By position in one side of the corpus.
struct SideParses {
  std::vector<int16_t> heads;
  // The sizes of the shortest constituents of several words that begin and end there.
  std::vector<int16_t> opening, closing;
};

class SyntaxMarks {
 public:
  // `words` is the vocabulary of the tables to come.
  SyntaxMarks(std::shared_ptr<const Corpus> corpus, const Limits& limits, SideParses source,
              SideParses target, const Vocabulary& words)
      : corpus_(std::move(corpus)),
        limits_(limits),
        source_(std::move(source)),
        target_(std::move(target)) {
    add_symbols(words, corpus_->words, symbols_);
  }

  // For the KeyIndex that of() takes: one for each occurrence.
  std::vector<uint64_t> entries(Block block) const {
    std::vector<uint64_t> entries, marks;
    Occurrences occurrences(*corpus_, limits_);
    for (uint32_t sentence = block.first; sentence < block.second; ++sentence) {
      std::vector<bool> linked_sources(corpus_->source.sentence(sentence).size()), linked_targets;
      for (size_t j = 0; j < corpus_->target.sentence(sentence).size(); ++j) {
        linked_targets.push_back(!corpus_->links_of(sentence, j).empty());
        for (size_t i : corpus_->links_of(sentence, j)) linked_sources[i] = true;
      }
      occurrences.read(sentence);
      marks.clear();
      for (const PhrasePair& pair : occurrences.pairs()) {
        const uint64_t source = marks_of(source_, corpus_->source.starts[sentence], linked_sources,
                                         pair.source_begin, pair.source_end);
        const uint64_t target = marks_of(target_, corpus_->target.starts[sentence], linked_targets,
                                         pair.target_begin, pair.target_end);
        marks.push_back(source | target << 5 | (source & target & 1) << 10);
      }
      occurrences.for_each([&](const Placement& placement, const Occurrence& occurrence) {
        entries.push_back(
            KeyIndex::entry(placement.hash(*corpus_).key(), marks[occurrence.parent]));
      });
    }
    return entries;
  }

  // A row for each rule: its number of occurrences, then the share of them that has each mark.
  std::vector<float> of(const TableChunk& chunk, const KeyIndex& index) const {
    std::vector<uint64_t> keys;
    chunk.for_each([&](const Rule& rule) { keys.push_back(rule_key(rule, symbols_)); });
    std::vector<float> rows;
    index.find_all(keys, [&](size_t, Slice<uint64_t> found) {
      rows.push_back(found.size());
      for (size_t mark = 0; mark < kMarkNames.size(); ++mark) {
        size_t count = 0;
        for (uint64_t entry : found) count += entry >> mark & 1;
        rows.push_back(count ? float(count) / found.size() : 0);
      }
    });
    return rows;
  }

 private:
  static uint64_t marks_of(const SideParses& parses, size_t start, const std::vector<bool>& linked,
                           int begin, int end) {
    return (parses.heads.empty() || is_well_formed(&parses.heads[start], begin, end)) |
           (!parses.opening.empty() && parses.opening[start + begin] <= end - begin) << 1 |
           (!parses.closing.empty() && parses.closing[start + end - 1] <= end - begin) << 2 |
           linked[begin] << 3 | linked[end - 1] << 4;
  }

  std::shared_ptr<const Corpus> corpus_;
  Limits limits_;
  SideParses source_, target_;
  std::vector<Symbol> symbols_;
};

}  // namespace moses_ff

// Keeps the rules of a packed table whose source sides can match some sentence.
//
// add() every sentence, then take the pieces. Any thread may do either.
#pragma once

#include <mutex>

#include "../common/hash_map.h"
#include "pack_writer.h"
#include "rule_matcher.h"

namespace moses_ff {

class TableFilter {
 public:
  TableFilter(std::shared_ptr<const PackedTable> table, size_t max_span)
      : table_(std::move(table)), max_span_(max_span) {}

  void add(const std::vector<std::string>& sentence) {
    std::vector<Symbol> words;
    for (const std::string& word : sentence)
      words.push_back(word_symbol(table_->words().find(word)));
    PossibleSides matches(*table_, words, max_span_, {kLabelX, kLabelS});
    const std::lock_guard<std::mutex> lock(mutex_);
    for (auto& side : matches.sides) {
      if (seen_.insert(side.first).second) sides_.push_back(std::move(side));
    }
  }

  // Puts the source sides in an order that does not depend on the threads, and counts them.
  size_t sort() {
    std::sort(sides_.begin(), sides_.end(),
              [](const Side& a, const Side& b) { return a.second < b.second; });
    return sides_.size();
  }

  PackPiece piece(size_t begin, size_t end) const {
    PieceEncoder encoder;
    PackedTable::ReadBuffers buffers;
    for (size_t i = begin; i < std::min(end, sides_.size()); ++i) {
      table_->for_each_rule(sides_[i].second, sides_[i].first, buffers,
                            [&](const Rule& found) { encoder.add(found); });
    }
    return encoder.finish();
  }

 private:
  using Side = PossibleSides<PackedTable>::Side;

  std::shared_ptr<const PackedTable> table_;
  size_t max_span_;
  std::mutex mutex_;
  HashMap<bool> seen_;
  std::vector<Side> sides_;
};

}  // namespace moses_ff

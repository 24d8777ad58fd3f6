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
    Constituents<bool> everything(words.size());
    for (uint32_t begin = 0; begin < words.size(); ++begin) {
      for (uint32_t end = begin + 1; end <= std::min(words.size(), begin + max_span_); ++end) {
        for (Label label : {kLabelX, kLabelS}) {
          everything[begin][label].push_back({begin, end, label, true});
        }
      }
    }
    Matches matches{*table_, {}, {}};
    RuleMatcher<Matches, bool> matcher(0, max_span_, words, everything, matches);
    for (uint32_t begin = 0; begin < words.size(); ++begin) {
      matcher.match_from_word(begin);
      for (const auto& fillers : everything[begin]) {
        for (const Constituent<bool>& first : fillers) matcher.match_from_gap(first);
      }
    }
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
  using Side = std::pair<uint64_t, std::vector<Symbol>>;  // with its hash

  struct Matches {
    SideMatch<bool> look_up(size_t, const std::vector<Symbol>& source, uint64_t hash) {
      auto [hint, is_new] = hints.insert(hash);
      if (is_new) hint = table.probe(hash);
      if (is_new && hint.has_rules) sides.emplace_back(hash, source);
      return {false, false, hint.extends};
    }
    void add_match(bool, uint32_t, const std::vector<Constituent<bool>>&) {}

    const PackedTable& table;
    HashMap<PackedTable::Hint> hints;
    std::vector<Side> sides;
  };

  std::shared_ptr<const PackedTable> table_;
  size_t max_span_;
  std::mutex mutex_;
  HashMap<bool> seen_;
  std::vector<Side> sides_;
};

}  // namespace moses_ff

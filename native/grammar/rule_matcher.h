// Matches one table's rules against a sentence without dotted items (Sennrich 2014), for our
// decoder and for Moses.
//
// Start positions must run from right to left, so that every cell to the right of a start is
// finished. One walk down the table's source sides then finds each rule that begins with the
// start's word, or with a cell that has just been filled, wherever it ends.
#pragma once

#include <array>

#include "../common/hash_map.h"
#include "packed_table.h"

namespace moses_ff {

// A filled cell: the words [begin, end) with one label. `Filler` is the decoder's handle on it.
template <class Filler>
struct Constituent {
  uint32_t begin, end;
  Label label;
  Filler filler;
};

// By start and label, the narrowest first.
template <class Filler>
using Constituents = std::vector<std::array<std::vector<Constituent<Filler>>, kLabels>>;

// What a decoder knows of a source side. `Rules` is its handle on them.
template <class Rules>
struct SideMatch {
  Rules rules;
  bool has_rules, extends;
};

// Calls `chart.look_up(table index, source side, its hash)` for a SideMatch of each source side
// that fits the sentence, and `chart.add_match(its rules, end, gaps)` for each way in which it
// does.
template <class Chart, class Filler>
class RuleMatcher {
 public:
  // A word that is kUnknownSymbol matches nothing. A `max_span` of 0 is no limit.
  RuleMatcher(size_t table_index, size_t max_span, std::vector<Symbol> words,
              const Constituents<Filler>& filled, Chart& chart)
      : table_index_(table_index),
        max_span_(max_span ? max_span : words.size()),
        words_(std::move(words)),
        filled_(filled),
        chart_(chart) {}

  void match_from_word(uint32_t begin) {
    furthest_end_ = std::min(words_.size(), begin + max_span_);
    extend_with_word(kHashSeed, begin);
  }

  void match_from_gap(const Constituent<Filler>& first) {
    furthest_end_ = std::min(words_.size(), first.begin + max_span_);
    extend_with_gap(kHashSeed, &first, &first + 1);
  }

 private:
  void extend(uint64_t hash, uint32_t position) {
    if (position == furthest_end_) return;
    extend_with_word(hash, position);
    for (const std::vector<Constituent<Filler>>& fillers : filled_[position]) {
      extend_with_gap(hash, fillers.data(), fillers.data() + fillers.size());
    }
  }

  void extend_with_word(uint64_t hash, uint32_t position) {
    if (words_[position] == kUnknownSymbol) return;
    hash = extend_source_hash(hash, words_[position]);
    source_.push_back(words_[position]);
    const auto side = chart_.look_up(table_index_, source_, hash);
    if (side.has_rules) chart_.add_match(side.rules, position + 1, gaps_);
    if (side.extends) extend(hash, position + 1);
    source_.pop_back();
  }

  // The fillers in [first, last) have one start and one label.
  void extend_with_gap(uint64_t hash, const Constituent<Filler>* first,
                       const Constituent<Filler>* last) {
    while (first != last && last[-1].end > furthest_end_) --last;
    if (first == last || gaps_.size() == kMaxGaps) return;
    hash = extend_source_hash(hash, first->label);
    source_.push_back(first->label);
    const auto side = chart_.look_up(table_index_, source_, hash);
    const size_t gap = gaps_.size();
    gaps_.push_back(*first);
    // A lone gap would be a rule for the cell that is already finished.
    if (side.has_rules && source_.size() > 1) {
      for (const Constituent<Filler>* filler = first; filler != last; ++filler) {
        gaps_[gap] = *filler;
        chart_.add_match(side.rules, filler->end, gaps_);
      }
    }
    for (; side.extends && first != last; ++first) {
      gaps_[gap] = *first;
      extend(hash, first->end);
    }
    gaps_.pop_back();
    source_.pop_back();
  }

  size_t table_index_;
  size_t max_span_;
  std::vector<Symbol> words_;
  const Constituents<Filler>& filled_;
  Chart& chart_;

  size_t furthest_end_ = 0;
  std::vector<Symbol> source_;  // matched so far
  std::vector<Constituent<Filler>> gaps_;
};

// The source sides with rules that could match a sentence, if any span had these labels.
// `Table` has PackedTable's probe().
template <class Table>
class PossibleSides {
 public:
  typedef std::pair<uint64_t, std::vector<Symbol>> Side;  // with its hash

  PossibleSides(const Table& table, const std::vector<Symbol>& words, size_t max_span,
                const std::vector<Label>& labels)
      : table_(table) {
    Constituents<bool> everything(words.size());
    for (uint32_t begin = 0; begin < words.size(); ++begin) {
      for (uint32_t end = begin + 1; end <= std::min(words.size(), begin + max_span); ++end) {
        for (Label label : labels) {
          everything[begin][label].push_back({begin, end, label, true});
        }
      }
    }
    RuleMatcher<PossibleSides, bool> matcher(0, max_span, words, everything, *this);
    for (uint32_t begin = 0; begin < words.size(); ++begin) {
      matcher.match_from_word(begin);
      for (const auto& fillers : everything[begin]) {
        for (const Constituent<bool>& first : fillers) matcher.match_from_gap(first);
      }
    }
  }

  SideMatch<bool> look_up(size_t, const std::vector<Symbol>& source, uint64_t hash) {
    const std::pair<PackedTable::Hint&, bool> hint = hints_.insert(hash);
    if (hint.second) hint.first = table_.probe(hash);
    if (hint.second && hint.first.has_rules) sides.emplace_back(hash, source);
    return {false, false, hint.first.extends};
  }
  void add_match(bool, uint32_t, const std::vector<Constituent<bool>>&) {}

  std::vector<Side> sides;

 private:
  const Table& table_;
  HashMap<PackedTable::Hint> hints_;
};

}  // namespace moses_ff

// The one enumeration of rule occurrences, which extraction, decoration and pruning share.
#pragma once

#include <array>

#include "placement.h"

namespace moses_ff {

// moses_ff/grammar/limits.py documents these and checks their ranges.
struct Limits {
  int max_span;
  int max_symbols_source;
  int max_symbols_target;
  int min_hole_source;
  int min_hole_target;
  int min_words;
  int max_nonterminals;
  int max_scope;
  bool adjacent_source_gaps;
  bool allow_unaligned;
};

// Two spans [begin, end) that no link leaves and at least one joins.
struct PhrasePair {
  int source_size() const { return source_end - source_begin; }
  int target_size() const { return target_end - target_begin; }

  uint16_t source_begin, source_end, target_begin, target_end;
  uint16_t linked_words;  // on the source side
};

struct Occurrence {
  uint32_t parent;                      // a phrase pair's index
  std::array<uint16_t, kMaxGaps> gaps;  // in source order, as distances from it; 0 for none
};

// Sentences [begin, end), as a unit of work.
using Block = std::pair<uint32_t, uint32_t>;

// Holds one sentence at a time, for one thread.
class Occurrences {
 public:
  Occurrences(const Corpus& corpus, const Limits& limits) : corpus_(corpus), limits_(limits) {}

  void read(uint32_t sentence);

  // Each comes before all that it contains.
  const std::vector<PhrasePair>& pairs() const { return pairs_; }

  // Calls visit(placement, occurrence) for every rule that the sentence gives within the limits.
  template <class Visit>
  void for_each(Visit visit) {
    for (uint32_t index = 0; index < pairs_.size(); ++index) {
      enumerate(index);
      const PhrasePair& parent = pairs_[index];
      Placement placement{sentence_,
                          uint32_t(found_.size()),
                          parent.source_begin,
                          parent.target_begin,
                          uint8_t(parent.source_size()),
                          uint8_t(parent.target_size()),
                          0,
                          {}};
      for (const Occurrence& occurrence : found_) {
        uint8_t count = 0;
        for (; count < kMaxGaps && occurrence.gaps[count]; ++count) {
          const PhrasePair& gap = (&parent)[occurrence.gaps[count]];
          placement.gaps[count] = {uint8_t(gap.source_begin - parent.source_begin),
                                   uint8_t(gap.source_end - parent.source_begin),
                                   uint8_t(gap.target_begin - parent.target_begin),
                                   uint8_t(gap.target_end - parent.target_begin)};
        }
        placement.gap_count = count;
        visit(placement, occurrence);
      }
    }
  }

 private:
  void enumerate(uint32_t parent);

  const Corpus& corpus_;
  Limits limits_;
  uint32_t sentence_ = 0;
  std::vector<PhrasePair> pairs_;
  std::vector<Occurrence> found_;
};

}  // namespace moses_ff

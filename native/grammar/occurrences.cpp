#include "occurrences.h"

#include <limits>
#include <tuple>

#include "../common/error.h"

namespace moses_ff {
namespace {

struct Range {
  bool empty() const { return last < 0; }
  void include(const Range& other) {
    first = std::min(first, other.first);
    last = std::max(last, other.last);
  }

  int first = std::numeric_limits<int>::max();
  int last = -1;
};

// Chooses gaps from left to right in the source.
class GapSearch {
 public:
  GapSearch(const Limits& limits, const std::vector<PhrasePair>& pairs, uint32_t parent,
            std::vector<Occurrence>& found)
      : limits_(limits), parent_(pairs[parent]), current_{parent, {}}, found_(found) {
    const PhrasePair* const last = &pairs.back();
    for (end_ = &parent_ + 1; end_ <= last; ++end_) {
      if (end_->source_begin >= parent_.source_end) break;
    }
    if (end_ - &parent_ > std::numeric_limits<uint16_t>::max()) {
      throw InputError("a sentence pair has too few links for so wide a span; lower --max-span");
    }
    search(&parent_ + 1, {0, parent_.source_begin, parent_.source_size(), parent_.target_size(),
                          parent_.linked_words, 0});
  }

 private:
  // The rule so far.
  struct Rest {
    int gaps;
    int free_from;  // the source position after the last gap
    int source_words, target_words, linked_words;
    int scope;
  };

  void search(const PhrasePair* gap, const Rest& rest) {
    if (rest.source_words + rest.gaps <= limits_.max_symbols_source &&
        rest.target_words + rest.gaps <= limits_.max_symbols_target) {
      found_.push_back(current_);
    }
    if (rest.gaps == limits_.max_nonterminals) return;
    const int symbols_so_far =
        rest.source_words + rest.gaps - (parent_.source_end - rest.free_from);
    const int earliest = rest.free_from + (rest.gaps && !limits_.adjacent_source_gaps);
    const int latest = rest.free_from + limits_.max_symbols_source - symbols_so_far - 1;
    for (; gap != end_ && gap->source_begin <= latest; ++gap) {
      if (gap->source_begin < earliest || !fits(*gap, rest.gaps)) continue;
      const int loose_ends =
          (gap->source_begin == rest.free_from) + (gap->source_end == parent_.source_end);
      const Rest next{rest.gaps + 1,
                      gap->source_end,
                      rest.source_words - gap->source_size(),
                      rest.target_words - gap->target_size(),
                      rest.linked_words - gap->linked_words,
                      rest.scope + loose_ends};
      if (!keeps_enough(next)) continue;
      current_.gaps[rest.gaps] = gap - &parent_;
      search(gap + 1, next);
      current_.gaps[rest.gaps] = 0;
    }
  }

  bool fits(const PhrasePair& gap, int earlier_gaps) const {
    if (gap.source_end > parent_.source_end || gap.source_size() < limits_.min_hole_source ||
        gap.target_begin < parent_.target_begin || gap.target_end > parent_.target_end ||
        gap.target_size() < limits_.min_hole_target || gap.target_size() == parent_.target_size()) {
      return false;
    }
    for (int i = 0; i < earlier_gaps; ++i) {
      const PhrasePair& other = (&parent_)[current_.gaps[i]];
      if (gap.target_begin < other.target_end && other.target_begin < gap.target_end) return false;
    }
    return true;
  }

  bool keeps_enough(const Rest& rest) const {
    const bool wordless = rest.source_words == 0 && rest.target_words == 0;
    return std::min(rest.source_words, rest.target_words) >= limits_.min_words &&
           (rest.linked_words > 0 || limits_.allow_unaligned || wordless) &&
           rest.scope <= limits_.max_scope;
  }

  const Limits& limits_;
  const PhrasePair& parent_;
  const PhrasePair* end_;
  Occurrence current_;
  std::vector<Occurrence>& found_;
};

}  // namespace

void Occurrences::read(uint32_t sentence) {
  sentence_ = sentence;
  pairs_.clear();
  const int source_size = corpus_.source.sentence(sentence).size();
  const int target_size = corpus_.target.sentence(sentence).size();
  std::vector<Range> targets_of(source_size), sources_of(target_size);
  for (int target = 0; target < target_size; ++target) {
    for (int source : corpus_.links_of(sentence, target)) {
      targets_of[source].include({target, target});
      sources_of[target].include({source, source});
    }
  }

  const int span = limits_.max_span;
  for (int begin = 0; begin < source_size; ++begin) {
    const size_t first_new = pairs_.size();
    Range targets;
    int linked_words = 0;
    for (int end = begin + 1; end <= std::min(source_size, begin + span); ++end) {
      targets.include(targets_of[end - 1]);
      linked_words += !targets_of[end - 1].empty();
      if (targets.empty()) continue;
      if (targets.last - targets.first >= span) break;
      Range sources;
      for (int i = targets.first; i <= targets.last; ++i) sources.include(sources_of[i]);
      if (sources.first < begin) break;
      if (sources.last >= end) continue;
      // The target span may grow over unlinked words. Narrow comes first here, and is reversed.
      for (int first = targets.first; targets.last - first < span; --first) {
        for (int last = targets.last; last - first < span; ++last) {
          pairs_.push_back({uint16_t(begin), uint16_t(end), uint16_t(first), uint16_t(last + 1),
                            uint16_t(linked_words)});
          if (last + 1 == target_size || !sources_of[last + 1].empty()) break;
        }
        if (first == 0 || !sources_of[first - 1].empty()) break;
      }
    }
    std::reverse(pairs_.begin() + first_new, pairs_.end());
  }
}

void Occurrences::enumerate(uint32_t parent) {
  found_.clear();
  GapSearch(limits_, pairs_, parent, found_);
}

}  // namespace moses_ff

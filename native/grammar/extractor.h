// Counts and scores the rules of a corpus. Calls within one step may run on any threads.
//
// 1. collect() every block: its occurrences go to shards, which are ranges of source sides, and
//    their counts to the totals of their target sides.
// 2. For Good-Turing smoothing, add up counts_of_counts() of every shard and set_discounts().
// 3. text() or pack() of each shard, in order, is the sorted table.
#pragma once

#include <mutex>

#include "../common/hash_map.h"
#include "../common/partitioned.h"
#include "scored_rule.h"
#include "text_order.h"

namespace moses_ff {

// All links of a rule's word lie inside the rule. So the word's share of a lexical weight depends
// only on where in the corpus it stands, and these arrays have one for each position.
struct LexicalFactors {
  std::vector<double> source, target;
};

class Extractor {
 public:
  static constexpr size_t kCountBins = 11;

  Extractor(std::shared_ptr<const Occurrences> all, LexicalFactors lexical);

  void collect(size_t block);

  size_t shard_count() const { return shard_starts_.size(); }

  // The number of rules whose joint count rounds up to 0, 1, ...
  std::array<uint64_t, kCountBins> counts_of_counts(size_t shard) const;

  // Factors for those joint counts; counts past the last factor stay whole.
  void set_discounts(std::vector<double> discounts) { discounts_ = std::move(discounts); }

  Buffer text(size_t shard) const;
  PackPiece pack(size_t shard) const;

 private:
  // Counts are fixed-point, so that sums do not depend on the order of the threads.
  using Count = uint64_t;
  static constexpr double kCountUnit = 0x1p-36;
  static constexpr int kTotalsBits = 8;

  struct TargetTotals {
    std::mutex mutex;
    HashMap<Count> counts;
  };

  class SortedShard;

  void choose_shards();
  uint32_t shard_of(const Placement& placement) const;
  std::vector<Occurrence> occurrences_of(size_t shard) const;
  const HashMap<Count>& totals_holding(uint64_t target_hash) const {
    return target_totals_[target_hash >> (64 - kTotalsBits)].counts;
  }
  void spell(const Occurrence& direct, const Occurrence& inverse, ScoredRule& scored) const;
  template <class Sink>
  void score(size_t shard, Sink& sink) const;

  std::shared_ptr<const Occurrences> all_;
  LexicalFactors lexical_;
  TextOrder order_;
  std::vector<uint64_t> shard_starts_;           // source prefixes
  std::vector<Count> count_by_parent_;           // of each of its occurrences
  std::vector<Partitioned<Occurrence>> blocks_;  // by shard
  std::array<TargetTotals, 1 << kTotalsBits> target_totals_;
  std::vector<double> discounts_;
};

}  // namespace moses_ff

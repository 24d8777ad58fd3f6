// The best rules of each source side under one set of weights, ready to apply.
//
// A source side's rules are read, ranked and cut to table-limit when a sentence first needs them.
// All threads share the result.
#pragma once

#include <array>
#include <atomic>
#include <mutex>

#include "../common/hash_map.h"
#include "model.h"

namespace moses_ff {

struct ChartRule {
  float isolated_score;         // weighted
  float future_score;           // with the language models' estimates
  const void* const* prepared;  // by feature
  RuleView view;
};

// Best first.
using RuleList = Slice<ChartRule>;

class RuleCache {
 public:
  RuleCache(const Model& model, const std::vector<float>& weights)
      : model_(model), weights_(weights) {}

  // `hash` comes from extend_source_hash.
  RuleList find(size_t table, const std::vector<Symbol>& source, uint64_t hash);

  // A rule that is in no table. What `view` points to must outlive it.
  ChartRule make(const RuleView& view, Arena& arena) const;

  size_t bytes_used() const { return bytes_used_; }

 private:
  struct Shard {
    std::mutex mutex;
    HashMap<const RuleList*> lists;
    Arena arena;
    std::vector<Rule> contenders;  // load() reuses their memory
  };

  RuleList load(size_t table, const std::vector<Symbol>& source, uint64_t hash, Shard& shard) const;
  float isolated_score(const RuleView& view, std::vector<float>& scratch) const;
  float estimate(const RuleView& view) const;
  const void* const* prepare(const RuleView& view, Arena& arena) const;

  const Model& model_;
  const std::vector<float>& weights_;
  std::array<Shard, 32> shards_;
  std::atomic<size_t> bytes_used_{0};
};

}  // namespace moses_ff

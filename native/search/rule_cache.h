// The best rules of each source side under one set of weights. All threads share them.
#pragma once

#include "rule_store.h"

namespace moses_ff {

class RuleCache {
 public:
  RuleCache(std::shared_ptr<RuleStore> store, const std::vector<float>& weights)
      : store_(std::move(store)), weights_(weights) {}

  RuleStore& store() const { return *store_; }

  // `hash` comes from extend_source_hash.
  SideMatch<RuleList> find(size_t table, const std::vector<Symbol>& source, uint64_t hash) {
    const uint64_t key = mix(hash, table);
    Shard& shard = shards_[(key >> 32) % shards_.size()];
    const std::lock_guard<std::mutex> lock(shard.mutex);
    Known known = shard.sides.find(key);
    if (!known.is_known) {
      const SideMatch<RuleList> side = store_->rank(table, source, hash, weights_, shard.arena);
      known = {side.rules.begin(), uint32_t(side.rules.size()), side.extends, true};
      shard.sides.insert(key).first = known;
    }
    return {{known.rules, known.size}, known.size > 0, known.extends};
  }

  ChartRule make(const RuleView& view, Arena& arena) const {
    return store_->make(view, weights_, arena);
  }

 private:
  struct Known {
    const ChartRule* rules;
    uint32_t size;
    bool extends, is_known;
  };

  struct alignas(64) Shard {
    std::mutex mutex;
    HashMap<Known> sides;
    Arena arena;
  };

  std::shared_ptr<RuleStore> store_;
  const std::vector<float>& weights_;
  std::array<Shard, 32> shards_;
};

}  // namespace moses_ff

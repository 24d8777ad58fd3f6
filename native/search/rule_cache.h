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
  RuleList find(size_t table, const std::vector<Symbol>& source, uint64_t hash) {
    const uint64_t key = mix(hash, table);
    Shard& shard = shards_[(key >> 32) % shards_.size()];
    const std::lock_guard<std::mutex> lock(shard.mutex);
    RuleList list = shard.lists.find(key);
    if (!list.begin()) {
      list = store_->rank(table, source, hash, weights_, shard.arena);
      shard.lists.insert(key).first = list;
    }
    return list;
  }

  ChartRule make(const RuleView& view, Arena& arena) const {
    return store_->make(view, weights_, arena);
  }

 private:
  struct Shard {
    std::mutex mutex;
    HashMap<RuleList> lists;
    Arena arena;
  };

  std::shared_ptr<RuleStore> store_;
  const std::vector<float>& weights_;
  std::array<Shard, 32> shards_;
};

}  // namespace moses_ff

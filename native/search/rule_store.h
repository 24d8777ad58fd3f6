// What is known of the tables' rules whatever the weights.
//
// A source side is ranked straight from its table. Only the rules that make its list are kept, and
// one is made ready when the search first applies it. All threads and all weights share that work.
#pragma once

#include <array>
#include <atomic>
#include <mutex>

#include "../common/hash_map.h"
#include "../grammar/rule_matcher.h"
#include "model.h"

namespace moses_ff {

struct ReadyRule {
  const void* const* prepared;  // by feature
  RuleView view;
};

struct Estimate;
struct StoredSide;

struct StoredRule {
  std::atomic<const ReadyRule*> ready;
  const StoredSide* side;
  uint32_t tail_size;
  Label label;  // its scores and its tail follow in memory
};

// A rule under one set of weights.
struct ChartRule {
  float isolated_score;  // weighted
  float future_score;    // with the language models' estimates
  StoredRule* stored;
};

// Best first.
using RuleList = Slice<ChartRule>;

class RuleStore {
 public:
  explicit RuleStore(const Model& model);
  ~RuleStore();

  // The side's best rules, up to table-limit. `hash` comes from extend_source_hash.
  SideMatch<RuleList> rank(size_t table, const std::vector<Symbol>& source, uint64_t hash,
                           const std::vector<float>& weights, Arena& arena);

  // A rule that is in no table. What `view` points to must outlive it.
  ChartRule make(const RuleView& view, const std::vector<float>& weights, Arena& arena) const;

  const ReadyRule& ready(const ChartRule& rule) {
    const ReadyRule* known = rule.stored->ready.load(std::memory_order_acquire);
    return known ? *known : make_ready(*rule.stored);
  }

  size_t bytes_used() const { return bytes_used_; }

 private:
  struct Shard;
  class Locked;

  class Ranking;

  const ReadyRule& make_ready(StoredRule& rule);
  const ReadyRule* prepare(const RuleView& view, Arena& arena) const;

  // `scratch` has a zero for each score, before and after.
  float isolated_score(const RuleView& view, const std::vector<float>& weights,
                       float* scratch) const;
  float weighted(const Estimate* estimates, const std::vector<float>& weights) const;

  static constexpr size_t kShards = 32;

  const Model& model_;
  std::vector<size_t> isolated_columns_;
  std::vector<const Model::Slot*> estimators_;
  bool reads_words_ = false;
  std::unique_ptr<Shard[]> shards_;
  std::atomic<size_t> bytes_used_{0};
};

// A model with the store that its decoders share.
class LoadedModel : public Model {
 public:
  using Model::Model;

  // A long run would end up holding the whole table, so a store that has outgrown `most_bytes` is
  // left to those who still use it.
  std::shared_ptr<RuleStore> store(size_t most_bytes) {
    const std::lock_guard<std::mutex> lock(mutex_);
    if (!store_ || store_->bytes_used() > most_bytes) store_ = std::make_shared<RuleStore>(*this);
    return store_;
  }

 private:
  std::mutex mutex_;
  std::shared_ptr<RuleStore> store_;
};

}  // namespace moses_ff

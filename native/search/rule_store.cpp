#include "rule_store.h"

#include <cmath>

#include "../common/buffer.h"
#include "../common/max_heap.h"
#include "rule_viewer.h"

namespace moses_ff {

// What is known of a feature's estimate for a rule: its value, or only that it is at most this.
struct [[gnu::packed]] Estimate {
  float at_most = 0;
  bool is_exact = false;
};

struct StoredSide {
  uint16_t table, shard;
  bool extends;
  Slice<Symbol> symbols;  // none if the side has no rules
  Slice<const Word*> source;
  StoredRule** kept;    // by rule: null until it makes a list
  Estimate* estimates;  // by rule and estimator
};

namespace {

constexpr size_t kBytesPerHashedSide = 80;  // here and in a RuleCache
constexpr float kRoundingSlack = 1e-3f;

const float* scores_of(const StoredRule& rule) { return reinterpret_cast<const float*>(&rule + 1); }

}  // namespace

struct RuleStore::Shard {
  std::mutex mutex;
  HashMap<StoredSide*> sides;
  Arena arena;
};

// Holds a shard's lock, and counts what its arena hands out meanwhile.
class RuleStore::Locked {
 public:
  Locked(RuleStore& store, Shard& shard)
      : lock_(shard.mutex), store_(store), arena_(shard.arena), before_(arena_.used()) {}
  ~Locked() {
    if (arena_.used() > before_) store_.bytes_used_ += arena_.used() - before_;
  }

 private:
  std::lock_guard<std::mutex> lock_;
  RuleStore& store_;
  const Arena& arena_;
  size_t before_;
};

// Finds the best rules of one side. Each thread has one, for its memory.
class RuleStore::Ranking {
 public:
  // Skims the side's rules, and scores them in isolation.
  void read(const RuleStore& store, size_t table, const std::vector<Symbol>& source, uint64_t hash,
            const std::vector<float>& weights) {
    store_ = &store;
    table_ = store.model_.grammar().tables()[table].rules.get();
    source_words = viewer_.start(store.model_.grammar(), table, source);
    scratch_.assign(store.model_.score_count(), 0.0f);
    rules_.clear();
    bytes_.clear();
    const uint8_t gaps = std::count_if(source.begin(), source.end(), is_gap);
    Rule& rule = buffers_.rule;
    table_->for_each_group(source, hash, buffers_, [&](packed::GroupReader& group) {
      RuleView view{int(table), kLabelX, gaps, source_words, {}, {}, rule.scores, {}, nullptr};
      while (store.reads_words_ ? group.next() : group.skim()) {
        view.label = rule.label;
        view.target = {nullptr, group.target_size()};
        if (store.reads_words_) view = viewer_.view(rule);
        rules_.push_back({bytes_.size(), uint32_t(group.tail().size), rule.label,
                          store.isolated_score(view, weights, scratch_.data())});
        for (float score : rule.scores) bytes_.put(score);
        bytes_.append(moses_ff::view(group.tail()));
      }
    });
    rule.source = source;
  }

  size_t size() const { return rules_.size(); }

  // The numbers of the best rules, best first, with their future scores.
  const std::vector<uint64_t>& best(StoredSide& side, size_t limit,
                                    const std::vector<float>& weights) {
    const auto& estimators = store_->estimators_;
    const bool has_floor =
        limit && std::all_of(estimators.begin(), estimators.end(),
                             [&](auto* slot) { return weights[slot->first_score] > 0; });
    best_.clear();
    for (uint32_t number = 0; number < size(); ++number) {
      const bool is_full = has_floor && best_.size() == limit;
      const float floor = is_full ? score_of(best_.back()) - kRoundingSlack : -INFINITY;
      Estimate* estimates = side.estimates + number * estimators.size();
      if (!reaches(rules_[number], floor, weights, estimates)) continue;
      const uint64_t entry =
          ranked(rules_[number].isolated_score + store_->weighted(estimates, weights), number);
      if (!limit) {
        best_.push_back(entry);
        continue;
      }
      best_.insert(std::upper_bound(best_.begin(), best_.end(), entry, std::greater()), entry);
      if (best_.size() > limit) best_.pop_back();
    }
    if (!limit) std::sort(best_.begin(), best_.end(), std::greater());
    return best_;
  }

  ChartRule keep(StoredSide& side, uint64_t entry, Arena& arena) const {
    const Skimmed& rule = rules_[index_of(entry)];
    StoredRule*& kept = side.kept[index_of(entry)];
    if (!kept) {
      const size_t size = table_->score_count() * sizeof(float) + rule.tail_size;
      char* memory = arena.allocate<char>(sizeof(StoredRule) + size);
      kept = new (memory) StoredRule{{nullptr}, &side, rule.tail_size, rule.label};
      std::memcpy(memory + sizeof(StoredRule), start_of(rule), size);
    }
    return {rule.isolated_score, score_of(entry), kept};
  }

  RuleView view_of(const RuleStore& store, const StoredRule& rule) {
    const StoredSide& side = *rule.side;
    table_ = store.model_.grammar().tables()[side.table].rules.get();
    viewer_.start(store.model_.grammar(), side.table, side.symbols);
    buffers_.rule.source.assign(side.symbols.begin(), side.symbols.end());
    const char* at = reinterpret_cast<const char*>(&rule + 1);
    buffers_.rule.label = rule.label;
    buffers_.rule.scores.resize(table_->score_count());
    for (float& score : buffers_.rule.scores) score = take<float>(at);
    table_->read_tail({at, rule.tail_size}, buffers_.rule);
    return viewer_.view(buffers_.rule);
  }

  Slice<const Word*> source_words;

 private:
  struct Skimmed {
    size_t start;  // of its scores and tail
    uint32_t tail_size;
    Label label;
    float isolated_score;
  };

  const char* start_of(const Skimmed& rule) const { return bytes_.bytes().data + rule.start; }

  // Estimates are dear, and never above zero. So each is computed only as far as it takes to show
  // that the rule's future score is below `floor`.
  bool reaches(const Skimmed& rule, float floor, const std::vector<float>& weights,
               Estimate* known) {
    float score = rule.isolated_score;
    for (const Model::Slot* slot : store_->estimators_) {
      const float weight = weights[slot->first_score];
      if (score + weight * known->at_most < floor) return false;
      if (!known->is_exact) {
        const char* tail = start_of(rule) + table_->score_count() * sizeof(float);
        table_->read_target({tail, rule.tail_size}, buffers_.rule);
        const float least = std::isinf(floor) ? floor : std::min(0.0f, (floor - score) / weight);
        const float estimate = slot->feature->estimate(viewer_.target(buffers_.rule), least);
        *known = {estimate, !(estimate < least)};
        if (!known->is_exact) return false;
      }
      score += weight * known++->at_most;
    }
    return score >= floor;
  }

  const RuleStore* store_;
  const PackedTable* table_;
  PackedTable::ReadBuffers buffers_;
  RuleViewer viewer_;
  std::vector<float> scratch_;
  std::vector<Skimmed> rules_;
  Buffer bytes_;
  std::vector<uint64_t> best_;
};

RuleStore::RuleStore(const Model& model) : model_(model), shards_(new Shard[kShards]) {
  for (const Model::Slot& slot : model.slots()) {
    if (slot.feature->has_estimate()) estimators_.push_back(&slot);
    reads_words_ |= slot.feature->reads_words_in_isolation();
    if (!slot.uses_isolation) continue;
    for (size_t i = 0; i < slot.size; ++i) isolated_columns_.push_back(slot.first_score + i);
  }
}

RuleStore::~RuleStore() = default;

SideMatch<RuleList> RuleStore::rank(size_t table, const std::vector<Symbol>& source, uint64_t hash,
                                    const std::vector<float>& weights, Arena& arena) {
  static StoredSide empty_sides[2] = {{0, 0, false, {}, {}, nullptr, nullptr},
                                      {0, 0, true, {}, {}, nullptr, nullptr}};
  const Grammar::Table& from = model_.grammar().tables()[table];
  const uint64_t key = mix(hash, table);
  const uint16_t shard_number = (key >> 32) % kShards;
  Shard& shard = shards_[shard_number];
  const Locked locked(*this, shard);
  StoredSide* side = shard.sides.find(key);
  const PackedTable::Hint hint =
      side ? PackedTable::Hint{!side->symbols.empty(), side->extends} : from.rules->probe(hash);
  if (!hint.has_rules) {
    if (!side) shard.sides.insert(key).first = &empty_sides[hint.extends];
    if (!side) bytes_used_ += kBytesPerHashedSide;
    return {{}, false, hint.extends};
  }

  thread_local Ranking ranking;
  ranking.read(*this, table, source, hash, weights);
  if (!side) {
    const size_t estimates = ranking.size() * estimators_.size();
    side = shard.arena.make(StoredSide{
        uint16_t(table), shard_number, hint.extends, shard.arena.copy<Symbol>(source),
        shard.arena.copy(ranking.source_words), shard.arena.allocate<StoredRule*>(ranking.size()),
        shard.arena.allocate<Estimate>(estimates)});
    std::fill_n(side->kept, ranking.size(), nullptr);
    std::fill_n(side->estimates, estimates, Estimate{});
    shard.sides.insert(key).first = side;
  }
  const std::vector<uint64_t>& best = ranking.best(*side, from.table_limit, weights);
  ChartRule* rules = arena.allocate<ChartRule>(best.size());
  for (size_t i = 0; i < best.size(); ++i) rules[i] = ranking.keep(*side, best[i], shard.arena);
  return {{rules, best.size()}, !best.empty(), hint.extends};
}

const ReadyRule& RuleStore::make_ready(StoredRule& rule) {
  Shard& shard = shards_[rule.side->shard];
  const Locked locked(*this, shard);
  if (const ReadyRule* known = rule.ready) return *known;
  thread_local Ranking reader;
  RuleView view = reader.view_of(*this, rule);
  view.source = rule.side->source;
  view.target = shard.arena.copy(view.target);
  view.links = shard.arena.copy(view.links);
  view.table_scores = {scores_of(rule), view.table_scores.size()};
  const ReadyRule* ready = prepare(view, shard.arena);
  rule.ready.store(ready, std::memory_order_release);
  return *ready;
}

ChartRule RuleStore::make(const RuleView& view, const std::vector<float>& weights,
                          Arena& arena) const {
  std::vector<float> scratch(model_.score_count());
  std::vector<Estimate> estimates;
  const float isolated = isolated_score(view, weights, scratch.data());
  for (const Model::Slot* slot : estimators_) {
    estimates.push_back({slot->feature->estimate(view.target, -INFINITY), true});
  }
  StoredRule* stored =
      new (arena.allocate<StoredRule>(1)) StoredRule{{prepare(view, arena)}, nullptr, 0, kLabelX};
  return {isolated, isolated + weighted(estimates.data(), weights), stored};
}

const ReadyRule* RuleStore::prepare(const RuleView& view, Arena& arena) const {
  const void** prepared = arena.allocate<const void*>(model_.slots().size());
  ReadyRule* ready = arena.make(ReadyRule{prepared, view});
  for (const Model::Slot& slot : model_.slots()) *prepared++ = slot.feature->prepare(view, arena);
  ready->view.stored = nullptr;
  return ready;
}

float RuleStore::isolated_score(const RuleView& view, const std::vector<float>& weights,
                                float* scratch) const {
  model_.evaluate_in_isolation(view, scratch);
  float total = 0;
  for (size_t column : isolated_columns_)
    total += std::exchange(scratch[column], 0) * weights[column];
  return total;
}

float RuleStore::weighted(const Estimate* estimates, const std::vector<float>& weights) const {
  float total = 0;
  for (const Model::Slot* slot : estimators_)
    total += estimates++->at_most * weights[slot->first_score];
  return total;
}

}  // namespace moses_ff

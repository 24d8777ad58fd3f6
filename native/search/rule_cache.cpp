#include "rule_cache.h"

#include <numeric>

namespace moses_ff {
namespace {

// Shows a table's rule to the features.
class RuleViewer {
 public:
  RuleViewer(const Grammar& grammar, size_t table, const std::vector<Symbol>& source)
      : grammar_(grammar), table_(table) {
    for (Symbol symbol : source) {
      source_.push_back(is_gap(symbol) ? grammar.gap(symbol, gaps_.size())
                                       : grammar.word(table, symbol));
      if (is_gap(symbol)) gaps_.push_back(source_.back());
    }
  }

  // Valid until the next call.
  RuleView view(const Rule& rule) {
    target_.clear();
    for (Symbol symbol : rule.target) {
      target_.push_back(is_gap(symbol) ? gaps_[symbol] : grammar_.word(table_, symbol));
    }
    links_.clear();
    rule.for_each_link([&](uint8_t source, uint8_t target) { links_.push_back({source, target}); });
    return {static_cast<int>(table_),
            rule.label,
            static_cast<uint8_t>(gaps_.size()),
            source_,
            target_,
            links_,
            rule.scores,
            rule.vectors};
  }

 private:
  const Grammar& grammar_;
  size_t table_;
  std::vector<const Word*> source_, gaps_, target_;
  std::vector<Link> links_;
};

struct Contender {
  // Better first; of equals, the one that is earlier in the table.
  bool operator<(const Contender& other) const {
    return future_score != other.future_score ? future_score > other.future_score
                                              : position < other.position;
  }

  float isolated_score, future_score;
  size_t position;
  size_t rule;  // among those kept
};

}  // namespace

RuleList RuleCache::find(size_t table, const std::vector<Symbol>& source, uint64_t hash) {
  const uint64_t key = mix(hash, table);
  Shard& shard = shards_[(key >> 32) % shards_.size()];
  const std::lock_guard<std::mutex> lock(shard.mutex);
  if (const RuleList* known = shard.lists.find(key)) return *known;
  const size_t before = shard.arena.used();
  const RuleList* loaded = shard.arena.make(load(table, source, hash, shard));
  bytes_used_ += shard.arena.used() - before;
  shard.lists.insert(key).first = loaded;
  return *loaded;
}

RuleList RuleCache::load(size_t table, const std::vector<Symbol>& source, uint64_t hash,
                         Shard& shard) const {
  Arena& arena = shard.arena;
  const Grammar::Table& from = model_.grammar().tables()[table];
  const bool estimates_only_lower =
      std::all_of(model_.slots().begin(), model_.slots().end(), [&](const Model::Slot& slot) {
        return !slot.feature->state_size() || weights_[slot.first_score] >= 0;
      });
  RuleViewer viewer(model_.grammar(), table, source);
  std::vector<float> scratch;
  std::vector<Rule>& kept = shard.contenders;
  std::vector<Contender> best;  // a heap, with the worst on top
  size_t position = 0;
  from.rules->for_each_rule(source, hash, [&](const Rule& rule) {
    const RuleView view = viewer.view(rule);
    const float isolated = isolated_score(view, scratch);
    const bool is_full = from.table_limit && best.size() == from.table_limit;
    if (is_full && estimates_only_lower && isolated <= best.front().future_score) return;
    Contender contender{isolated, isolated + estimate(view), position++, best.size()};
    if (!is_full) {
      if (kept.size() == best.size()) kept.emplace_back();
      kept[contender.rule] = rule;
    } else if (contender < best.front()) {
      kept[contender.rule = best.front().rule] = rule;
      std::pop_heap(best.begin(), best.end());
      best.pop_back();
    } else {
      return;
    }
    best.push_back(contender);
    std::push_heap(best.begin(), best.end());
  });
  std::sort_heap(best.begin(), best.end());

  ChartRule* rules = arena.allocate<ChartRule>(best.size());
  for (size_t i = 0; i < best.size(); ++i) {
    RuleView view = viewer.view(kept[best[i].rule]);
    view.source = i ? rules[0].view.source : arena.copy(view.source);
    view.target = arena.copy(view.target);
    view.links = arena.copy(view.links);
    view.table_scores = arena.copy(view.table_scores);
    rules[i] = {best[i].isolated_score, best[i].future_score, prepare(view, arena), view};
  }
  return {rules, best.size()};
}

ChartRule RuleCache::make(const RuleView& view, Arena& arena) const {
  std::vector<float> scratch;
  const float isolated = isolated_score(view, scratch);
  return {isolated, isolated + estimate(view), prepare(view, arena), view};
}

float RuleCache::isolated_score(const RuleView& view, std::vector<float>& scratch) const {
  scratch.assign(weights_.size(), 0.0f);
  model_.evaluate_in_isolation(view, scratch.data());
  return std::inner_product(scratch.begin(), scratch.end(), weights_.begin(), 0.0f);
}

float RuleCache::estimate(const RuleView& view) const {
  float total = 0;
  for (const Model::Slot& slot : model_.slots()) {
    if (slot.feature->state_size()) {
      total += weights_[slot.first_score] * slot.feature->estimate(view);
    }
  }
  return total;
}

const void* const* RuleCache::prepare(const RuleView& view, Arena& arena) const {
  const void** prepared = arena.allocate<const void*>(model_.slots().size());
  for (size_t i = 0; i < model_.slots().size(); ++i) {
    prepared[i] = model_.slots()[i].feature->prepare(view, arena);
  }
  return prepared;
}

}  // namespace moses_ff

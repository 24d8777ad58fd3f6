#include "rule_store.h"

namespace moses_ff {

struct StoredSide {
  uint32_t table, shard;
  Slice<Symbol> symbols;
  Slice<const Word*> source;
  size_t count;
  StoredRule* rules;
  float* rows;
};

namespace {

// Shows a table's rules to the features.
class RuleViewer {
 public:
  Slice<const Word*> start(const Grammar& grammar, size_t table, Slice<Symbol> source) {
    grammar_ = &grammar;
    table_ = table;
    source_.clear();
    gaps_.clear();
    for (Symbol symbol : source) {
      source_.push_back(is_gap(symbol) ? grammar.gap(symbol, gaps_.size())
                                       : grammar.word(table, symbol));
      if (is_gap(symbol)) gaps_.push_back(source_.back());
    }
    return source_;
  }

  // Valid until the next call.
  RuleView view(const Rule& rule) {
    target_.clear();
    for (Symbol symbol : rule.target) {
      target_.push_back(is_gap(symbol) ? gaps_[symbol] : grammar_->word(table_, symbol));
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
            rule.vectors,
            &rule};
  }

 private:
  const Grammar* grammar_;
  size_t table_;
  std::vector<const Word*> source_, gaps_, target_;
  std::vector<Link> links_;
};

// Of equals, the one that is earlier in the table.
bool is_better(const ChartRule& a, const ChartRule& b) {
  return a.future_score != b.future_score ? a.future_score > b.future_score : a.stored < b.stored;
}

}  // namespace

struct RuleStore::Shard {
  std::mutex mutex;
  HashMap<const StoredSide*> sides;
  Arena arena;

  // These only lend their memory.
  Rule rule;
  RuleViewer viewer;
  std::vector<float> scores, rows;
  std::vector<std::pair<Bytes, bool>> found;
  std::vector<ChartRule> best, unknown;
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

RuleStore::RuleStore(const Model& model) : model_(model), shards_(new Shard[kShards]) {
  for (const Model::Slot& slot : model.slots()) {
    if (!slot.uses_isolation) continue;
    for (size_t i = 0; i < slot.size; ++i) columns_.push_back(slot.first_score + i);
  }
  isolated_columns_ = columns_.size();
  for (const Model::Slot& slot : model.slots()) {
    if (slot.feature->has_estimate()) columns_.push_back(slot.first_score);
  }
}

RuleStore::~RuleStore() = default;

RuleList RuleStore::rank(size_t table, const std::vector<Symbol>& source, uint64_t hash,
                         const std::vector<float>& weights, Arena& arena) {
  const uint64_t key = mix(hash, table);
  Shard& shard = shards_[(key >> 32) % kShards];
  const Locked locked(*this, shard);
  const StoredSide* side = shard.sides.find(key);
  if (!side) {
    side = read(table, source, hash, shard);
    shard.sides.insert(key).first = side;
  }

  const size_t limit = model_.grammar().tables()[table].table_limit;
  const auto row_of = [&](const ChartRule& rule) {
    return side->rows + (rule.stored - side->rules) * columns_.size();
  };
  std::vector<ChartRule>& best = shard.best;  // a heap, with the worst on top
  const auto contend = [&](ChartRule rule) {
    rule.future_score += weighted(row_of(rule), isolated_columns_, columns_.size(), weights);
    if (limit && best.size() == limit) {
      if (!is_better(rule, best.front())) return;
      std::pop_heap(best.begin(), best.end(), is_better);
      best.pop_back();
    }
    best.push_back(rule);
    std::push_heap(best.begin(), best.end(), is_better);
  };
  // Estimates are dear, and never above zero. So most rules lose without one.
  const bool estimates_only_lower =
      std::all_of(columns_.begin() + isolated_columns_, columns_.end(),
                  [&](size_t column) { return weights[column] >= 0; });
  const auto must_lose = [&](const ChartRule& rule) {
    return estimates_only_lower && limit && best.size() == limit && !is_better(rule, best.front());
  };

  best.clear();
  shard.unknown.clear();
  for (size_t i = 0; i < side->count; ++i) {
    const float isolated =
        weighted(side->rows + i * columns_.size(), 0, isolated_columns_, weights);
    const ChartRule rule{isolated, isolated, &side->rules[i], side};
    if (must_lose(rule)) continue;
    rule.stored->has_estimates ? contend(rule) : shard.unknown.push_back(rule);
  }
  std::vector<ChartRule>& unknown = shard.unknown;
  unknown.erase(std::remove_if(unknown.begin(), unknown.end(), must_lose), unknown.end());
  const auto is_worse = [](const ChartRule& a, const ChartRule& b) { return is_better(b, a); };
  std::make_heap(unknown.begin(), unknown.end(), is_worse);
  for (; !unknown.empty() && !must_lose(unknown.front()); unknown.pop_back()) {
    std::pop_heap(unknown.begin(), unknown.end(), is_worse);
    const ChartRule& rule = unknown.back();
    fill_estimates(view_of(*side, *rule.stored, shard), row_of(rule));
    rule.stored->has_estimates = true;
    contend(rule);
  }
  std::sort_heap(best.begin(), best.end(), is_better);
  return arena.copy<ChartRule>(best);
}

const StoredSide* RuleStore::read(size_t table, const std::vector<Symbol>& source, uint64_t hash,
                                  Shard& shard) const {
  const Grammar::Table& from = model_.grammar().tables()[table];
  Arena& arena = shard.arena;
  const Slice<const Word*> words = arena.copy(shard.viewer.start(model_.grammar(), table, source));
  shard.rows.clear();
  shard.found.clear();
  from.rules->for_each_rule(source, hash, shard.rule, [&](const Rule& rule, Bytes encoded) {
    const RuleView view = shard.viewer.view(rule);
    shard.rows.resize(shard.rows.size() + columns_.size());
    float* row = &*shard.rows.end() - columns_.size();
    fill_scores(view, shard.scores, row);
    // Most sides have so few rules that all need an estimate, and this saves reading them again.
    const bool estimates = shard.found.size() < std::min<size_t>(from.table_limit - 1, 8);
    if (estimates) fill_estimates(view, row);
    shard.found.emplace_back(encoded, estimates);
  });

  StoredRule* rules = arena.allocate<StoredRule>(shard.found.size());
  for (size_t i = 0; i < shard.found.size(); ++i) {
    const auto& [encoded, has_estimates] = shard.found[i];
    new (rules + i) StoredRule{{nullptr}, encoded.data, uint32_t(encoded.size), has_estimates};
  }
  float* rows = arena.allocate<float>(shard.rows.size());
  std::copy(shard.rows.begin(), shard.rows.end(), rows);
  return arena.make(StoredSide{uint32_t(table), uint32_t(&shard - shards_.get()),
                               arena.copy<Symbol>(source), words, shard.found.size(), rules, rows});
}

RuleView RuleStore::view_of(const StoredSide& side, const StoredRule& rule, Shard& shard) const {
  shard.rule.source.assign(side.symbols.begin(), side.symbols.end());
  model_.grammar().tables()[side.table].rules->read_again({rule.encoded, rule.encoded_size},
                                                          shard.rule);
  shard.viewer.start(model_.grammar(), side.table, side.symbols);
  return shard.viewer.view(shard.rule);
}

const ReadyRule& RuleStore::make_ready(const ChartRule& rule) {
  Shard& shard = shards_[rule.side->shard];
  const Locked locked(*this, shard);
  if (const ReadyRule* known = rule.stored->ready) return *known;
  RuleView view = view_of(*rule.side, *rule.stored, shard);
  view.source = rule.side->source;
  view.target = shard.arena.copy(view.target);
  view.links = shard.arena.copy(view.links);
  view.table_scores = shard.arena.copy(view.table_scores);
  const ReadyRule* ready = prepare(view, shard.arena);
  rule.stored->ready.store(ready, std::memory_order_release);
  return *ready;
}

ChartRule RuleStore::make(const RuleView& view, const std::vector<float>& weights,
                          Arena& arena) const {
  std::vector<float> scratch, row(columns_.size());
  fill_scores(view, scratch, row.data());
  fill_estimates(view, row.data());
  const float isolated = weighted(row.data(), 0, isolated_columns_, weights);
  StoredRule* stored =
      new (arena.allocate<StoredRule>(1)) StoredRule{{prepare(view, arena)}, nullptr, 0, true};
  return {isolated, isolated + weighted(row.data(), isolated_columns_, row.size(), weights), stored,
          nullptr};
}

const ReadyRule* RuleStore::prepare(const RuleView& view, Arena& arena) const {
  const void** prepared = arena.allocate<const void*>(model_.slots().size());
  ReadyRule* ready = arena.make(ReadyRule{prepared, view});
  for (const Model::Slot& slot : model_.slots()) *prepared++ = slot.feature->prepare(view, arena);
  ready->view.stored = nullptr;
  return ready;
}

void RuleStore::fill_scores(const RuleView& view, std::vector<float>& scratch, float* row) const {
  scratch.assign(model_.score_count(), 0.0f);
  model_.evaluate_in_isolation(view, scratch.data());
  for (size_t i = 0; i < isolated_columns_; ++i) row[i] = scratch[columns_[i]];
}

void RuleStore::fill_estimates(const RuleView& view, float* row) const {
  row += isolated_columns_;
  for (const Model::Slot& slot : model_.slots()) {
    if (slot.feature->has_estimate()) *row++ = slot.feature->estimate(view);
  }
}

float RuleStore::weighted(const float* row, size_t begin, size_t end,
                          const std::vector<float>& weights) const {
  float total = 0;
  for (size_t i = begin; i < end; ++i) total += row[i] * weights[columns_[i]];
  return total;
}

}  // namespace moses_ff

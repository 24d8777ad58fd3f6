// What a table alone says of each rule.
#pragma once

#include <bitset>

#include "table_chunk.h"

namespace moses_ff {

// The columns of describe(). The rule's scores follow them.
const std::vector<std::string> kFactNames = {
    "count",         "is_glue",       "gaps",         "source_words", "target_words",
    "loose_sources", "loose_targets", "loose_edges",  "edge_gaps",    "moved_gaps",
    "rank",          "rivals",        "source_count", "best_score"};

// Orders the rules of one source side by one score, then by the sum of all, then as they come.
class Rivals {
 public:
  explicit Rivals(size_t score) : score_(score) {}

  void clear() { standings_.clear(), total_count = 0; }

  void add(const Rule& rule, uint64_t position) {
    standings_.push_back(standing(rule, position));
    total_count += rule.count;
  }

  void sort() { std::sort(standings_.begin(), standings_.end()); }

  using Standing = std::tuple<float, float, uint64_t>;
  Standing standing(const Rule& rule, uint64_t position) const {
    return {-rule.scores[score_], -std::accumulate(rule.scores.begin(), rule.scores.end(), 0.0f),
            position};
  }

  size_t size() const { return standings_.size(); }
  float best_score() const { return -std::get<0>(standings_[0]); }
  size_t rank(const Standing& standing) const {
    return std::lower_bound(standings_.begin(), standings_.end(), standing) - standings_.begin();
  }

  double total_count = 0;

 private:
  size_t score_;
  std::vector<Standing> standings_;
};

inline void add_shape(const Rule& rule, std::vector<float>& facts) {
  std::bitset<kMaxSymbols> sources, targets;  // that have links
  for (Link link : rule.links) sources.set(link.source), targets.set(link.target);
  const size_t gaps = rule.gaps(), last_source = rule.source.size() - 1;
  const size_t last_target = rule.target.size() - 1;
  size_t loose_edges = 0, edge_gaps = 0, moved_gaps = 0;
  for (size_t end = 0; end < 2; ++end) {
    const Symbol source = rule.source[end * last_source];
    edge_gaps += is_gap(source);
    loose_edges += !is_gap(source) && !sources[end * last_source];
    if (rule.target.empty()) continue;
    const Symbol target = rule.target[end * last_target];
    loose_edges += !is_gap(target) && !targets[end * last_target];
    moved_gaps +=
        is_gap(source) != is_gap(target) || (is_gap(target) && target != end * (gaps - 1));
  }
  const size_t source_words = rule.source.size() - gaps, target_words = rule.target.size() - gaps;
  facts.push_back(rule.count);
  for (size_t fact : {size_t{rule.label == kLabelS}, gaps, source_words, target_words,
                      source_words - sources.count(), target_words - targets.count(), loose_edges,
                      edge_gaps, moved_gaps}) {
    facts.push_back(fact);
  }
}

// A row for every rule in the chunk's range. `score` ranks the rules of a source side.
inline std::vector<float> describe(const TableChunk& chunk, size_t score) {
  const PackedTable& table = *chunk.table;
  const size_t width = kFactNames.size() + table.score_count();
  std::vector<float> facts;
  std::vector<Rivals::Standing> standings;
  Rivals rivals(score);
  PackedTable::ReadBuffers buffers, other_buffers;
  const Rule& rule = buffers.rule;
  table.scan_groups(chunk.begin, chunk.end, buffers, [&](packed::GroupReader& group) {
    rivals.clear();
    standings.clear();
    while (group.next()) {
      add_shape(rule, facts);
      facts.resize(facts.size() + 4);
      facts.insert(facts.end(), rule.scores.begin(), rule.scores.end());
      standings.push_back(rivals.standing(rule, group.position()));
      if (!table.is_scattered()) rivals.add(rule, group.position());
    }
    if (table.is_scattered()) {
      uint64_t hash = kHashSeed;
      for (Symbol symbol : rule.source) hash = extend_source_hash(hash, symbol);
      table.for_each_group(rule.source, hash, other_buffers, [&](packed::GroupReader& other) {
        while (other.skim()) rivals.add(other_buffers.rule, other.position());
      });
    }
    if (standings.empty() || !rivals.size()) return;
    rivals.sort();
    float* row = &*(facts.end() - standings.size() * width) + kFactNames.size() - 4;
    for (const Rivals::Standing& standing : standings) {
      row[0] = rivals.rank(standing), row[1] = rivals.size();
      row[2] = rivals.total_count, row[3] = rivals.best_score();
      row += width;
    }
  });
  return facts;
}

}  // namespace moses_ff

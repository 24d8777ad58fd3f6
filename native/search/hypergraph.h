// What the search builds for one sentence. All of it lives in that sentence's arena.
#pragma once

#include <cmath>

#include "rule_cache.h"

namespace moses_ff {

struct Stack;

// One source side with one choice of spans for its gaps. Its axes are the rules and the hypotheses
// of each gap, all best first.
struct Cube {
  RuleList rules;
  Span span;
  uint32_t gap_count;
  Span gap_spans[kMaxGaps];
  const Stack* gaps[kMaxGaps];
  mutable float best_score = -INFINITY;  // of the points that have been tried
};

// A point in a cube: one rule with one hypothesis in each gap.
struct Edge {
  const ChartRule& ranked() const { return cube->rules[rule_index]; }
  const Slice<Edge>& child(size_t gap) const;

  const Cube* cube;
  const ReadyRule* rule;  // once the edge is scored
  uint32_t rule_index;
  std::array<uint32_t, kMaxGaps> hypotheses;
  float score;  // of the best derivation that ends with this edge
};

// All the edges that reach one state, the best first.
using Hypothesis = Slice<Edge>;

// The hypotheses of one span and label, best first.
struct Stack {
  uint32_t size;
  const float* scores;
  const char* states;  // Model::state_size() bytes each
  const Hypothesis* hypotheses;
  uint32_t cell;  // counted in the order of filling
  Label label;
};

inline const Hypothesis& Edge::child(size_t gap) const {
  return cube->gaps[gap]->hypotheses[hypotheses[gap]];
}

// The score of the best corner, if the language models' estimates were right.
inline float corner_estimate(const Cube* cube) {
  float score = cube->rules[0].future_score;
  for (size_t gap = 0; gap < cube->gap_count; ++gap) score += cube->gaps[gap]->scores[0];
  return score;
}

// For each label, or null.
using Cell = std::array<const Stack*, kLabels>;

inline float best_of(const Cell& cell) {
  float best = -INFINITY;
  for (const Stack* stack : cell) best = stack ? std::max(best, stack->scores[0]) : best;
  return best;
}

// Those of the cells, and all that their edges lead down to, each once.
inline std::vector<const Hypothesis*> hypotheses_under(Slice<Cell> cells) {
  std::vector<const Hypothesis*> found;
  HashMap<bool> is_found;
  const auto add = [&](const Hypothesis& each) {
    if (is_found.insert(address_key(&each)).second) found.push_back(&each);
  };
  for (const Cell& cell : cells) {
    for (const Stack* stack : cell) {
      for (size_t i = 0; stack && i < stack->size; ++i) add(stack->hypotheses[i]);
    }
  }
  for (size_t i = 0; i < found.size(); ++i) {
    for (const Edge& edge : *found[i]) {
      for (size_t gap = 0; gap < edge.cube->gap_count; ++gap) add(edge.child(gap));
    }
  }
  return found;
}

}  // namespace moses_ff

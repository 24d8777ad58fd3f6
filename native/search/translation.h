// What the decoder returns. It owns its data, and outlives the chart.
#pragma once

#include "../features/feature.h"

namespace moses_ff {

inline bool is_marker(std::string_view word) { return word == "<s>" || word == "</s>"; }

// One rule application. Unless derivations are asked for, it has only its scores.
struct Step {
  Span span;
  int table;  // as in RuleView
  Label label;
  std::vector<std::string> source, target;
  std::vector<int> target_gaps;            // as in Word
  std::vector<std::pair<int, int>> links;  // of the gaps too
  std::string vectors;
  float future_score;
  std::vector<float> scores;  // unweighted, without the children's
};

// The chart's edges, narrow spans first, with each hypothesis's best edge before its others.
struct SearchGraph {
  std::vector<Step> rules;  // with the scores that they have in isolation
  // A row each: its rule, the best edge of its hypothesis, its span's begin and end, and the best
  // edge of each gap or -1.
  std::vector<int32_t> edges;
  static constexpr size_t kEdgeSize = 4 + kMaxGaps;
  std::vector<float> totals, scores;  // of the best derivation that ends with each
};

// Best first.
struct Translations {
  std::vector<std::string> texts;
  std::vector<float> totals;
  std::vector<float> scores;                       // a row of Model::score_count() each
  std::vector<Step> steps;                         // which the derivations share
  std::vector<std::vector<uint32_t>> derivations;  // parents first, children in source order
  // For each translation, or for none if no rule has any: by table and name, the sparse scores.
  std::vector<std::map<std::pair<int, std::string>, float>> sparse_scores;
  std::vector<std::string> unknown_words;  // from right to left
  SearchGraph graph;

  // The text keys of the rules in the translations, and of all that lie on some complete
  // derivation.
  std::vector<uint64_t> used_rules, lattice_rules;
};

}  // namespace moses_ff

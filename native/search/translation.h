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

// Best first.
struct Translations {
  std::vector<std::string> texts;
  std::vector<float> totals;
  std::vector<float> scores;                       // a row of Model::score_count() each
  std::vector<Step> steps;                         // which the derivations share
  std::vector<std::vector<uint32_t>> derivations;  // parents first, children in source order

  // The text keys of the rules in the translations, and of all that lie on some complete
  // derivation.
  std::vector<uint64_t> used_rules, lattice_rules;
};

}  // namespace moses_ff

// What the rescorer says of whole translations.
#pragma once

#include <array>

#include "reading.h"

namespace moses_ff::rescorer {

// Two log probabilities, and the number of words, whose weight makes up for their love of brevity.
enum { kForward, kBackward, kWords, kScoreCount };
using Scores = std::array<float, kScoreCount>;

using Words = std::vector<std::string_view>;

inline std::vector<Scores> scores_of(const std::vector<Words>& translations,
                                     const Transformer& model, Reading& reading,
                                     const Interrupt& interrupt) {
  std::vector<Sentence> targets;
  for (const Words& words : translations) targets.push_back(model.pieces.split(words));
  const Floats forward = reading.log_probabilities(targets, kForwardStart, interrupt);
  const Floats backward = reading.log_probabilities(targets, kBackwardStart, interrupt);
  std::vector<Scores> scores;
  for (size_t i = 0; i < targets.size(); ++i) {
    scores.push_back({forward[i], backward[i], float(translations[i].size())});
  }
  return scores;
}

}  // namespace moses_ff::rescorer

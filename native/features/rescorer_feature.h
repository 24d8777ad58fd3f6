#pragma once

#include "../rescorer/scores.h"
#include "feature.h"

namespace moses_ff {

// Holds a place among the scores. It has no hook, as search/rescoring.h uses the finished chart.
class RescorerFeature : public Feature {
 public:
  explicit RescorerFeature(const std::string& path) : model(ModelFile(path)) {}

  size_t size() const override { return rescorer::kScoreCount; }

  const rescorer::Transformer model;
};

}  // namespace moses_ff

#pragma once

#include <algorithm>

#include "../semantic/core/arithmetic.h"

namespace moses_ff {

// The point with the least sum of distances to the rows of `points`, by Weiszfeld's iteration from
// their mean. The rows and `median` are padded.
inline void geometric_median(const std::vector<float>& points, size_t padded, float* median) {
  // Where the median is one of the points, steps shrink slowly, but long after they stop showing
  // in eight bits.
  constexpr int kMostSteps = 200;
  constexpr float kLeastStep = 1e-6f, kLeastDistance = 1e-9f;
  const bool is_mean = points.size() <= 2 * padded;
  std::vector<float> next(padded);
  for (int step = 0; step <= kMostSteps; ++step) {
    std::fill(next.begin(), next.end(), 0.0f);
    float total = 0;
    for (const float* point = points.data(); point != &*points.end(); point += padded) {
      const float distance = step ? std::sqrt(squared_distance(point, median, padded)) : 1;
      const float weight = 1 / std::max(distance, kLeastDistance);
      for (size_t i = 0; i < padded; ++i) next[i] += weight * point[i];
      total += weight;
    }
    for (float& value : next) value /= total;
    const bool has_settled =
        step ? squared_distance(next.data(), median, padded) < kLeastStep * kLeastStep : is_mean;
    std::copy(next.begin(), next.end(), median);
    if (has_settled) return;
  }
}

}  // namespace moses_ff

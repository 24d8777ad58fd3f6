#pragma once

#include <algorithm>

#include "../core/model_file.h"

namespace moses_ff {

// The two layers of a recursive autoencoder: from 2d values to d, and back.
class Autoencoder {
 public:
  Autoencoder(const Layer& encoder, const Layer& decoder) : encoder_(encoder), decoder_(decoder) {}

  size_t dimension() const { return decoder_.inputs(); }

  // Writes the unit-length, padded parent and returns how badly it reconstructs its children.
  float merge(const float* left, const float* right, float* parent) const {
    const size_t size = dimension(), both = padded_size(2 * size);
    float children[2 * kMaxDimension], reconstruction[2 * kMaxDimension];
    std::copy(left, left + size, children);
    std::copy(right, right + size, children + size);
    std::fill(children + 2 * size, children + both, 0.0f);
    encoder_.squash(children, parent);
    normalize(parent, padded_size(size));
    decoder_.squash(parent, reconstruction);
    return squared_distance(children, reconstruction, both) / 2;
  }

 private:
  Layer encoder_, decoder_;
};

}  // namespace moses_ff

#pragma once

#include <algorithm>
#include <vector>

#include "../common/bytes.h"
#include "arithmetic.h"

namespace moses_ff {

const size_t kMaxDimension = 1024;

// The two layers of a recursive autoencoder.
class Autoencoder {
 public:
  // Each layer is a float32 matrix with a column an output: its first row is the bias, and each
  // other row belongs to one input. So `encoder` is (1 + 2d) × d and `decoder` is (1 + d) × 2d.
  Autoencoder(size_t dimension, const void* encoder, const void* decoder)
      : dimension_(dimension),
        encoder_(pad_rows(encoder, 1 + 2 * dimension, dimension)),
        decoder_(pad_rows(decoder, 1 + dimension, 2 * dimension)) {}

  size_t dimension() const { return dimension_; }

  // Writes the unit-length, padded parent and returns how badly it reconstructs its children.
  float merge(const float* left, const float* right, float* parent) const {
    const size_t both = padded_size(2 * dimension_);
    float children[2 * kMaxDimension], reconstruction[2 * kMaxDimension];
    std::copy(left, left + dimension_, children);
    std::copy(right, right + dimension_, children + dimension_);
    std::fill(children + 2 * dimension_, children + both, 0.0f);
    tanh_layer(encoder_.data(), children, 2 * dimension_, parent, padded_size(dimension_));
    normalize(parent, padded_size(dimension_));
    tanh_layer(decoder_.data(), parent, dimension_, reconstruction, both);
    return squared_distance(children, reconstruction, both) / 2;
  }

 private:
  static std::vector<float> pad_rows(const void* matrix, size_t rows, size_t columns) {
    std::vector<float> padded(rows * padded_size(columns));
    const size_t row_bytes = columns * sizeof(float);
    for (size_t row = 0; row < rows; ++row) {
      std::memcpy(&padded[row * padded_size(columns)],
                  static_cast<const char*>(matrix) + row * row_bytes, row_bytes);
    }
    return padded;
  }

  size_t dimension_;
  std::vector<float> encoder_;
  std::vector<float> decoder_;
};

}  // namespace moses_ff

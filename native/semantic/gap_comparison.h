// Compares the vectors on a rule's gaps with those of their fillers.
#pragma once

#include "arithmetic.h"
#include "semantic_options.h"

namespace moses_ff {

class GapComparison {
 public:
  // Each gap carries `sides` vectors, of which the one for `side` counts.
  GapComparison(Similarity similarity, size_t dimension, size_t sides, Side side)
      : is_cosine_(similarity == kCosine),
        dimension_(dimension),
        padded_(padded_size(dimension)),
        sides_(sides),
        side_(side) {}

  size_t padded() const { return padded_; }

  void unpack(Bytes vectors, size_t gaps, std::vector<float>& unpacked) const {
    const size_t bytes = quantized_size(dimension_);
    VectorProperty::require(vectors.size == gaps * sides_ * bytes);
    unpacked.assign(gaps * padded_, 0.0f);
    for (size_t gap = 0; gap < gaps; ++gap) {
      dequantize(vectors.data + (gap * sides_ + side_) * bytes, dimension_,
                 &unpacked[gap * padded_]);
      prepare(&unpacked[gap * padded_]);
    }
  }

  // A filler's padded vector goes through this once.
  void prepare(float* vector) const {
    if (is_cosine_) normalize(vector, padded_);
  }

  float compare(const float* unpacked, size_t gap, const float* filler) const {
    const float* own = unpacked + gap * padded_;
    return is_cosine_ ? dot(own, filler, padded_)
                      : std::sqrt(squared_distance(own, filler, padded_));
  }

  float worst() const { return is_cosine_ ? -1 : 2; }

 private:
  bool is_cosine_;
  size_t dimension_, padded_, sides_;
  Side side_;
};

// The cosine of two vectors of any length, with the feature's arithmetic.
inline float cosine(const float* a, const float* b, size_t dimension) {
  const size_t padded = padded_size(dimension);
  std::vector<float> units(2 * padded);
  std::copy(a, a + dimension, units.begin());
  std::copy(b, b + dimension, units.begin() + padded);
  normalize(units.data(), padded);
  normalize(units.data() + padded, padded);
  return dot(units.data(), units.data() + padded, padded);
}

}  // namespace moses_ff

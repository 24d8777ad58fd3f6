// Compares the vectors on a rule's gaps with those of their fillers.
#pragma once

#include "semantic_options.h"
#include "span_vectors.h"

namespace moses_ff {

class GapComparison {
 public:
  // Each gap carries `sides` vectors, of which the one for `side` counts.
  GapComparison(Similarity similarity, size_t dimension, size_t sides, Side side)
      : is_cosine_(similarity == kCosine),
        dimension_(dimension),
        size_(in_whole_lanes(dimension)),
        sides_(sides),
        side_(side) {}

  size_t dimension() const { return dimension_; }
  bool needs_units() const { return is_cosine_; }

  // For each gap, its Scale and then its values in whole lanes.
  void unpack(Bytes vectors, size_t gaps, std::string& unpacked) const {
    const size_t bytes = quantized_size(dimension_);
    VectorProperty::require(vectors.size == gaps * sides_ * bytes);
    unpacked.assign(gaps * (sizeof(Scale) + size_), 0);
    for (size_t gap = 0; gap < gaps; ++gap) {
      const char* own = vectors.data + (gap * sides_ + side_) * bytes;
      Scale scale{quantization_step(*own++), 0};
      for (size_t i = 0; i < dimension_; ++i) scale.squares += int8_t(own[i]) * int8_t(own[i]);
      if (is_cosine_ && scale.squares) scale.step = 1 / std::sqrt(float(scale.squares));
      std::copy_n(own, dimension_, store(&unpacked[gap * (sizeof(Scale) + size_)], scale));
    }
  }

  float compare(const char* unpacked, size_t gap, const FixedVector& filler) const {
    const char* own = unpacked + gap * (sizeof(Scale) + size_);
    const Scale scale = load<Scale>(own);
    const int32_t product = dot(own + sizeof(Scale), filler.values, size_);
    if (is_cosine_) return product * (scale.step * filler.step);
    const double a = scale.step, b = filler.step;
    const double squared = a * a * scale.squares + b * b * filler.squares - 2 * a * b * product;
    return std::sqrt(std::max(squared, 0.0));
  }

  float worst() const { return is_cosine_ ? -1 : 2; }

 private:
  struct Scale {
    float step;
    int32_t squares;
  };

  bool is_cosine_;
  size_t dimension_, size_, sides_;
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

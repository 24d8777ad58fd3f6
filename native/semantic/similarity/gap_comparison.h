// The published score: how like the vectors on a rule's gaps are to those of their fillers.
//
// Each gap in source order carries a quantised vector for each of the model's sides.
#pragma once

#include "../core/quantization.h"
#include "../core/span_vectors.h"
#include "../scorer.h"

namespace moses_ff {

class GapComparison {
 public:
  // What the scorers that use this have in common. glue= is the score of S → S X.
  static ScorerType type(const std::string& feature, const std::string& model_kind) {
    ScorerType type;
    type.feature = feature;
    type.model_kind = model_kind;
    type.keys = {{"similarity", {"cosine", "euclidean"}}, {"glue", {}}};
    type.score_names = {"similarity"};
    return type;
  }

  // Of a gap's `sides` vectors, the one for `side` counts.
  GapComparison(const Settings& settings, size_t dimension, size_t sides, Side side)
      : is_cosine_(settings["similarity"] != "euclidean"),
        glue_(settings.number("glue")),
        dimension_(dimension),
        size_(in_whole_lanes(dimension)),
        sides_(sides),
        side_(side) {}

  size_t dimension() const { return dimension_; }
  bool needs_units() const { return is_cosine_; }

  // Appends a Header and then, for each gap, its Scale and its values in whole lanes.
  void prepare(const RuleToScore& rule, std::string& prepared) const {
    const size_t bytes = quantized_size(dimension_), gaps = rule.vectors.size ? rule.gap_count : 0;
    VectorProperty::require(rule.vectors.size == gaps * sides_ * bytes);
    append(prepared, Header{rule.joins_glue() ? glue_ : 0, uint32_t(gaps)});
    for (size_t gap = 0; gap < gaps; ++gap) {
      const char* own = rule.vectors.data + (gap * sides_ + side_) * bytes;
      Scale scale{quantization_step(*own++), 0};
      for (size_t i = 0; i < dimension_; ++i) scale.squares += int8_t(own[i]) * int8_t(own[i]);
      if (is_cosine_ && scale.squares) scale.step = 1 / std::sqrt(float(scale.squares));
      append(prepared, scale);
      prepared.append(own, dimension_).append(size_ - dimension_, 0);
    }
  }

  // `filler_of(gap)` gives a FixedVector. One without values gets the worst score.
  template <class FillerOf>
  float score(const void* from, FillerOf filler_of) const {
    const char* prepared = static_cast<const char*>(from);
    const Header header = take<Header>(prepared);
    float total = header.constant;
    for (size_t gap = 0; gap < header.gaps; ++gap, prepared += sizeof(Scale) + size_) {
      total += compare(load<Scale>(prepared), prepared + sizeof(Scale), filler_of(gap));
    }
    return total;
  }

 private:
  struct Header {
    float constant;
    uint32_t gaps;
  };

  struct Scale {
    float step;
    int32_t squares;
  };

  float compare(Scale scale, const char* own, const FixedVector& filler) const {
    if (!filler.values) return is_cosine_ ? -1 : 2;
    const int32_t product = dot(own, filler.values, size_);
    if (is_cosine_) return product * (scale.step * filler.step);
    const double a = scale.step, b = filler.step;
    const double squared = a * a * scale.squares + b * b * filler.squares - 2 * a * b * product;
    return std::sqrt(std::max(squared, 0.0));
  }

  bool is_cosine_;
  float glue_;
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

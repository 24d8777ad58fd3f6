// The vectors of a sentence's spans, ready for dot products with rules.
//
// A chart takes thousands of those, and memory is what they wait for. So a rule's vector stays in
// its eight bits a value, and a span's is cut to sixteen. Whole numbers also sum alike everywhere.
#pragma once

#include <algorithm>

#include "../../common/span.h"
#include "arithmetic.h"

#if defined(__SSE2__)
#include <emmintrin.h>
#endif

namespace moses_ff {

inline size_t in_whole_lanes(size_t dimension) {
  return (dimension + kLanes - 1) / kLanes * kLanes;
}

// `size` is a multiple of kLanes.
inline int32_t dot(const char* bytes, const int16_t* values, size_t size) {
#if defined(__SSE2__)
  __m128i sums = _mm_setzero_si128();
  for (size_t i = 0; i < size; i += kLanes) {
    const __m128i narrow = _mm_loadl_epi64(reinterpret_cast<const __m128i*>(bytes + i));
    const __m128i wide = _mm_srai_epi16(_mm_unpacklo_epi8(narrow, narrow), 8);
    sums = _mm_add_epi32(sums, _mm_madd_epi16(wide, load<__m128i>(values + i)));
  }
  sums = _mm_add_epi32(sums, _mm_srli_si128(sums, 8));
  return _mm_cvtsi128_si32(_mm_add_epi32(sums, _mm_srli_si128(sums, 4)));
#else
  int32_t sum = 0;
  for (size_t i = 0; i < size; ++i) sum += static_cast<int8_t>(bytes[i]) * values[i];
  return sum;
#endif
}

struct FixedVector {
  const int16_t* values;  // valid until the next vector is added
  float step;             // what 1 stands for
  double squares;         // the sum of the values'
};

class FixedVectors {
 public:
  explicit FixedVectors(size_t dimension) : size_(in_whole_lanes(dimension)) {}

  size_t count() const { return scales_.size(); }

  // `vector` is padded. With `as_unit`, it stands for the vector of length 1 in its direction.
  void add(const float* vector, bool as_unit = false) {
    const float kLargest = 16383;  // so that no dot product overflows
    float largest = 0;
    for (size_t i = 0; i < size_; ++i) largest = std::max(largest, std::abs(vector[i]));
    const float steps_per_unit = largest > 1e-20f ? kLargest / largest : 0;
    values_.resize(values_.size() + size_);
    int16_t* values = &*values_.end() - size_;
    int64_t squares = 0;
    for (size_t i = 0; i < size_; ++i) {
      values[i] = static_cast<int16_t>(vector[i] * steps_per_unit);
      squares += values[i] * values[i];
    }
    const float step = as_unit && squares ? 1 / std::sqrt(double(squares)) : largest / kLargest;
    scales_.emplace_back(step, squares);
  }

  FixedVector operator[](size_t i) const {
    return FixedVector{&values_[i * size_], scales_[i].first, scales_[i].second};
  }

 private:
  size_t size_;
  std::vector<int16_t> values_;
  std::vector<std::pair<float, double>> scales_;
};

// A value for each span, which starts as `absent`.
template <class Value>
class BySpan {
 public:
  BySpan(size_t words, Value absent) : words_(words), absent_(absent) {}

  Value& operator[](Span span) {
    const size_t index = (span.end - span.begin - 1) * words_ + span.begin;
    if (index >= values_.size()) values_.resize(index + words_, absent_);
    return values_[index];
  }

 private:
  size_t words_;
  Value absent_;
  std::vector<Value> values_;  // by width, then first word
};

// Each is computed when it is first needed.
class SpanVectors {
 public:
  SpanVectors(size_t words, size_t dimension, bool as_units)
      : as_units_(as_units),
        numbers_(words, 0),
        vectors_(dimension),
        scratch_(padded_size(dimension)) {}

  // `compute` fills the padded zeros that it is given.
  template <class Compute>
  FixedVector find(Span span, Compute compute) {
    uint32_t& number = numbers_[span];
    if (!number) {
      std::fill(scratch_.begin(), scratch_.end(), 0.0f);
      compute(scratch_.data());
      vectors_.add(scratch_.data(), as_units_);
      number = vectors_.count();
    }
    return vectors_[number - 1];
  }

 private:
  bool as_units_;
  BySpan<uint32_t> numbers_;  // from 1
  FixedVectors vectors_;
  std::vector<float> scratch_;
};

}  // namespace moses_ff

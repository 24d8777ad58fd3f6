// The rescorer's arithmetic. A row's result never depends on the other rows or on the processor.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "../common/bytes.h"
#include "../common/vectorized.h"

namespace moses_ff::rescorer {

using Floats = std::vector<float>;

// Widths are multiples of this.
constexpr size_t kPanel = 32;

inline size_t padded(size_t size, size_t unit) { return (size + unit - 1) / unit * unit; }

template <size_t kCount>
struct LanesOf {
  typedef float Type __attribute__((vector_size(4 * kCount), aligned(4), may_alias));
};

using Lanes = LanesOf<8>::Type;

inline float total(const Lanes& v) {
  return ((v[0] + v[4]) + (v[2] + v[6])) + ((v[1] + v[5]) + (v[3] + v[7]));
}

// These two take a multiple of eight values.
inline float sum(const float* values, size_t size) {
  Lanes sums = {};
  for (size_t i = 0; i < size; i += 8) sums += *reinterpret_cast<const Lanes*>(values + i);
  return total(sums);
}

inline float dot(const float* a, const float* b, size_t size) {
  Lanes sums = {};
  for (size_t i = 0; i < size; i += 8) {
    sums += *reinterpret_cast<const Lanes*>(a + i) * *reinterpret_cast<const Lanes*>(b + i);
  }
  return total(sums);
}

// For x up to 0: a power of two, times Taylor's series of what remains.
inline float fast_exp(float x) {
  x = x > -80.0f ? x : -80.0f;
  const int32_t power = static_cast<int32_t>(x * 1.44269504f - 0.5f);
  const float r = x - power * 0.693147181f;
  const float series =
      1 + r * (1 + r * (0.5f + r * (1 / 6.0f + r * (1 / 24.0f + r * (1 / 120.0f + r / 720)))));
  const int32_t bits = (power + 127) << 23;
  return series * load<float>(&bits);
}

// Replaces each value by its exponential, relative to the greatest, which it returns.
inline float exponentiate(float* values, size_t size) {
  Lanes greatest = *reinterpret_cast<const Lanes*>(values);
  for (size_t i = 8; i < size; i += 8) {
    const Lanes next = *reinterpret_cast<const Lanes*>(values + i);
    greatest = next > greatest ? next : greatest;
  }
  float most = greatest[0];
  for (size_t i = 1; i < 8; ++i) most = std::max(most, greatest[i]);
  for (size_t i = 0; i < size; ++i) values[i] = fast_exp(values[i] - most);
  return most;
}

// To a mean square of 1, row by row.
inline void normalize(const Floats& input, size_t width, Floats& output) {
  output.resize(input.size());
  vectorized([&] {
    for (size_t at = 0; at < input.size(); at += width) {
      const float scale = 1 / std::sqrt(dot(&input[at], &input[at], width) / width + 1e-5f);
      for (size_t i = at; i < at + width; ++i) output[i] = scale * input[i];
    }
  });
}

// A linear map, stored in panels of outputs so that several rows share each pass over it.
class Matrix {
 public:
  Matrix() = default;

  // `values` has a row for each output.
  Matrix(const Floats& values, size_t inputs)
      : inputs_(inputs), outputs_(values.size() / inputs), panels_(values.size()) {
    for (size_t output = 0; output < outputs_; ++output) {
      float* column = &panels_[output / kPanel * kPanel * inputs + output % kPanel];
      for (size_t i = 0; i < inputs; ++i) column[i * kPanel] = values[output * inputs + i];
    }
  }

  size_t inputs() const { return inputs_; }

  void apply(const Floats& input, Floats& output) const {
    output.assign(input.size() / inputs_ * outputs_, 0);
    add(input, output);
  }

  void add(const Floats& input, Floats& sums) const {
    const size_t rows = input.size() / inputs_;
    if (has_avx512()) return vectorized([&] { add_all<16>(input.data(), rows, sums.data()); });
    vectorized([&] { add_all<8>(input.data(), rows, sums.data()); });
  }

 private:
  template <size_t kLanes>
  void add_all(const float* input, size_t rows, float* sums) const {
    for (size_t output = 0; output < outputs_; output += 2 * kLanes) {
      size_t row = 0;
      for (; row + 4 <= rows; row += 4) add_block<kLanes, 4>(input, row, output, sums);
      if (rows - row == 3) add_block<kLanes, 3>(input, row, output, sums);
      if (rows - row == 2) add_block<kLanes, 2>(input, row, output, sums);
      if (rows - row == 1) add_block<kLanes, 1>(input, row, output, sums);
    }
  }

  template <size_t kLanes, size_t kRows>
  void add_block(const float* input, size_t row, size_t output, float* sums) const {
    using Wide = typename LanesOf<kLanes>::Type;
    const float* weights = &panels_[output / kPanel * kPanel * inputs_ + output % kPanel];
    input += row * inputs_;
    Wide left[kRows] = {}, right[kRows] = {};
    for (size_t i = 0; i < inputs_; ++i, weights += kPanel) {
      const Wide a = *reinterpret_cast<const Wide*>(weights);
      const Wide b = *reinterpret_cast<const Wide*>(weights + kLanes);
#pragma GCC unroll 4
      for (size_t r = 0; r < kRows; ++r) {
        left[r] += a * input[r * inputs_ + i];
        right[r] += b * input[r * inputs_ + i];
      }
    }
#pragma GCC unroll 4
    for (size_t r = 0; r < kRows; ++r) {
      float* to = sums + (row + r) * outputs_ + output;
      *reinterpret_cast<Wide*>(to) += left[r];
      *reinterpret_cast<Wide*>(to + kLanes) += right[r];
    }
  }

  size_t inputs_ = 0, outputs_ = 0;
  Floats panels_;
};

}  // namespace moses_ff::rescorer

// A vector as a rule carries it: one byte of scale, and a signed byte a value.
#pragma once

#include <algorithm>
#include <cmath>

#include "../../common/bytes.h"

namespace moses_ff {

enum Side { kSource = 0, kTarget = 1 };
const size_t kSides = 2;

inline size_t quantized_size(size_t dimension) { return 1 + dimension; }

// A scale is the float that a byte of 127 stands for, cut to three bits of mantissa.
const int kScaleShift = 20;
const int kSmallestScale = (127 - 24) << 3;  // 2^-24

inline float quantization_step(uint8_t scale) {
  const uint32_t bits = static_cast<uint32_t>(scale + kSmallestScale) << kScaleShift;
  return load<float>(&bits) / 127;
}

// Returns the end of the bytes.
inline char* quantize(const float* vector, size_t dimension, char* out) {
  int32_t largest = 0;  // magnitudes order as their bits do
  for (size_t i = 0; i < dimension; ++i) {
    largest = std::max(largest, load<int32_t>(vector + i) & 0x7fffffff);
  }
  const int scale = std::min(std::max((largest >> kScaleShift) + 1 - kSmallestScale, 0), 255);
  *out++ = static_cast<char>(scale);
  const float steps_per_unit = 1 / quantization_step(scale);
  for (size_t i = 0; i < dimension; ++i) {
    const float steps = vector[i] * steps_per_unit;
    out[i] = static_cast<char>(static_cast<int>(steps + std::copysign(0.5f, steps)));
  }
  return out + dimension;
}

inline void dequantize(const char* quantized, size_t dimension, float* out) {
  const float step = quantization_step(*quantized++);
  for (size_t i = 0; i < dimension; ++i) out[i] = static_cast<int8_t>(quantized[i]) * step;
}

}  // namespace moses_ff

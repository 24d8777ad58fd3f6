// The floating-point kernels behind every vector and score.
//
// One flipped rounding can change an autoencoder's tree, so the order of operations is fixed:
// eight lanes whatever the processor, no fused multiply-add, and a tanh of our own. AVX2 is
// chosen at run time and gives the same bits as the portable code.
#pragma once

#include <cmath>
#include <cstddef>
#include <vector>

#include "../../common/bytes.h"

#if defined(__clang__)
#define MOSES_FF_UNFUSED _Pragma("clang fp contract(off)")
#else
#define MOSES_FF_UNFUSED
#pragma GCC push_options
#pragma GCC optimize("fp-contract=off")
#endif

namespace moses_ff {

// Layers write whole blocks, padded with zeros. The other kernels take whole groups of lanes.
const size_t kBlock = 32;
const size_t kLanes = 8;

inline size_t padded_size(size_t dimension) { return (dimension + kBlock - 1) / kBlock * kBlock; }

namespace kernels {

typedef float Lanes __attribute__((vector_size(4 * kLanes), aligned(4), may_alias));

#define MOSES_FF_KERNEL inline __attribute__((always_inline))

MOSES_FF_KERNEL float total(const Lanes& v) {
  return ((v[0] + v[4]) + (v[2] + v[6])) + ((v[1] + v[5]) + (v[3] + v[7]));
}

// Lambert's continued fraction at x / 4, then the doubling formula twice.
MOSES_FF_KERNEL void store_tanh(const Lanes& input, Lanes& output) {
  MOSES_FF_UNFUSED
  const Lanes limit = Lanes{} + 2.25f;
  Lanes x = input * 0.25f;
  x = x > limit ? limit : x;
  x = x < -limit ? -limit : x;
  const Lanes s = x * x;
  const Lanes p = x * (1.0f + s * (5.0f / 39 + s * (2.0f / 715 + s * (1.0f / 135135))));
  const Lanes q = 1.0f + s * (6.0f / 13 + s * (10.0f / 429 + s * (4.0f / 19305)));
  const Lanes p2 = 2.0f * p * q;
  const Lanes q2 = p * p + q * q;
  output = 2.0f * p2 * q2 / (p2 * p2 + q2 * q2);
}

MOSES_FF_KERNEL void layer(const float* weights, const float* input, size_t inputs, float* output,
                           size_t outputs, bool squashes) {
  MOSES_FF_UNFUSED
  for (size_t block = 0; block < outputs; block += kBlock) {
    const Lanes* row = reinterpret_cast<const Lanes*>(weights + block);
    Lanes a = row[0], b = row[1], c = row[2], d = row[3];
    for (size_t i = 0; i < inputs; ++i) {
      row += outputs / kLanes;
      a += row[0] * input[i];
      b += row[1] * input[i];
      c += row[2] * input[i];
      d += row[3] * input[i];
    }
    Lanes* out = reinterpret_cast<Lanes*>(output + block);
    out[0] = a, out[1] = b, out[2] = c, out[3] = d;
    for (size_t i = 0; squashes && i < 4; ++i) store_tanh(out[i], out[i]);
  }
}

#if defined(__x86_64__)
__attribute__((target("avx2"))) inline void layer_avx2(const float* weights, const float* input,
                                                       size_t inputs, float* output, size_t outputs,
                                                       bool squashes) {
  layer(weights, input, inputs, output, outputs, squashes);
}
#endif

}  // namespace kernels

// W·input + b, or its tanh.
class Layer {
 public:
  // `matrix` is float32 with a column an output. Its first row is b, and the others belong to
  // inputs.
  Layer(const void* matrix, size_t inputs, size_t outputs)
      : inputs_(inputs), padded_(padded_size(outputs)), weights_((1 + inputs) * padded_) {
    const size_t row_bytes = outputs * sizeof(float);
    for (size_t row = 0; row <= inputs; ++row) {
      std::memcpy(&weights_[row * padded_], static_cast<const char*>(matrix) + row * row_bytes,
                  row_bytes);
    }
  }

  size_t inputs() const { return inputs_; }
  size_t padded() const { return padded_; }

  void apply(const float* input, float* output) const { run(input, output, false); }
  void squash(const float* input, float* output) const { run(input, output, true); }

 private:
  void run(const float* input, float* output, bool squashes) const {
#if defined(__x86_64__)
    if (__builtin_cpu_supports("avx2")) {
      return kernels::layer_avx2(weights_.data(), input, inputs_, output, padded_, squashes);
    }
#endif
    kernels::layer(weights_.data(), input, inputs_, output, padded_, squashes);
  }

  size_t inputs_, padded_;
  std::vector<float> weights_;
};

// `gates` has the tanh of the input, forget, candidate and output gates, `width` values each.
inline void lstm_step(const float* gates, size_t width, float* cell, float* state) {
  MOSES_FF_UNFUSED
  using kernels::Lanes;
  const Lanes* gate = reinterpret_cast<const Lanes*>(gates);
  const size_t groups = width / kLanes;
  for (size_t i = 0; i < groups; ++i, ++gate) {
    Lanes& kept = reinterpret_cast<Lanes*>(cell)[i];
    Lanes& shown = reinterpret_cast<Lanes*>(state)[i];
    kept = 0.5f * ((1.0f + gate[groups]) * kept + (1.0f + gate[0]) * gate[2 * groups]);
    kernels::store_tanh(kept, shown);
    shown *= 0.5f * (1.0f + gate[3 * groups]);
  }
}

// Adds a row of a float32 matrix that need not be aligned.
inline void add_row(const char* matrix, size_t row, size_t size, float* sum) {
  matrix += row * size * sizeof(float);
  for (size_t i = 0; i < size; ++i) sum[i] += load<float>(matrix + i * sizeof(float));
}

inline float dot(const float* a, const float* b, size_t padded) {
  MOSES_FF_UNFUSED
  using kernels::Lanes;
  Lanes sum = {};
  for (size_t i = 0; i < padded; i += kLanes) {
    sum += *reinterpret_cast<const Lanes*>(a + i) * *reinterpret_cast<const Lanes*>(b + i);
  }
  return kernels::total(sum);
}

inline float squared_distance(const float* a, const float* b, size_t padded) {
  MOSES_FF_UNFUSED
  using kernels::Lanes;
  Lanes sum = {};
  for (size_t i = 0; i < padded; i += kLanes) {
    const Lanes gap =
        *reinterpret_cast<const Lanes*>(a + i) - *reinterpret_cast<const Lanes*>(b + i);
    sum += gap * gap;
  }
  return kernels::total(sum);
}

// Scales to unit length. A zero vector stays zero, so that its cosines are 0.
inline void normalize(float* vector, size_t padded) {
  const float length = std::sqrt(dot(vector, vector, padded));
  const float scale = length > 0 ? 1 / length : 0;
  for (size_t i = 0; i < padded; ++i) vector[i] *= scale;
}

}  // namespace moses_ff

#if !defined(__clang__)
#pragma GCC pop_options
#endif

// The loops of training that NumPy would take many passes over memory for. Matrix products stay
// with NumPy. moses_ff/models/nn/ has the equations. Tests check gradients with T = double.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>

namespace moses_ff::training {

// Rows of one width, at any distance from each other.
template <class T>
struct Matrix {
  T* operator[](size_t row) const { return data + row * stride; }

  T* data;
  size_t rows, width;
  ptrdiff_t stride;
};

// As the decoder's: Lambert's continued fraction at x / 4, then the doubling formula twice.
template <class T>
T fast_tanh(T input) {
  const T x = std::min(std::max(input * T(0.25), T(-2.25)), T(2.25)), s = x * x;
  const T p = x * (1 + s * (T(5.0 / 39) + s * (T(2.0 / 715) + s * T(1.0 / 135135))));
  const T q = 1 + s * (T(6.0 / 13) + s * (T(10.0 / 429) + s * T(4.0 / 19305)));
  const T p2 = 2 * p * q, q2 = p * p + q * q;
  return 2 * p2 * q2 / (p2 * p2 + q2 * q2);
}

// Turns the input's part of a row of gates into the gates.
template <class T>
void lstm_forward(size_t width, T* __restrict gates, const T* __restrict recurrent,
                  const T* __restrict earlier_cell, T* __restrict cell, T* __restrict state) {
  for (size_t i = 0; i < 4 * width; ++i) gates[i] = fast_tanh(gates[i] + recurrent[i]);
  for (size_t i = 0; i < 2 * width; ++i) gates[i] = (1 + gates[i]) / 2;
  for (size_t i = 3 * width; i < 4 * width; ++i) gates[i] = (1 + gates[i]) / 2;
  for (size_t i = 0; i < width; ++i) {
    cell[i] = gates[width + i] * earlier_cell[i] + gates[i] * gates[2 * width + i];
    state[i] = gates[3 * width + i] * fast_tanh(cell[i]);
  }
}

// Turns the gates into their gradients, and `d_cell` into that of the step before.
template <class T>
void lstm_backward(size_t width, T* __restrict gates, const T* __restrict earlier_cell,
                   const T* __restrict cell, const T* __restrict d_output,
                   const T* __restrict d_state, T* __restrict d_cell) {
  T *opens = gates, *keeps = opens + width, *offers = keeps + width, *shows = offers + width;
#pragma GCC ivdep
  for (size_t k = 0; k < width; ++k) {
    const T i = opens[k], f = keeps[k], g = offers[k], o = shows[k], squashed = fast_tanh(cell[k]);
    const T dh = d_output[k] + d_state[k], dc = d_cell[k] + dh * o * (1 - squashed * squashed);
    opens[k] = 2 * i * (1 - i) * g * dc;
    keeps[k] = 2 * f * (1 - f) * earlier_cell[k] * dc;
    offers[k] = (1 - g * g) * i * dc;
    shows[k] = 2 * o * (1 - o) * dh * squashed;
    d_cell[k] = f * dc;
  }
}

// The same seed drops the same places, so the backward pass needs no stored mask.
template <class T>
void dropout(size_t size, const T* __restrict input, T* __restrict output, float rate,
             uint32_t seed) {
  const uint32_t least = rate * 0x1p32;
  const T scale = 1 / (1 - rate);
  for (size_t i = 0; i < size; ++i) {
    uint32_t hash = (uint32_t(i) + seed) * 0x9e3779b1u;
    hash = (hash ^ hash >> 15) * 0x85ebca6bu;
    hash = (hash ^ hash >> 13) * 0xc2b2ae35u;
    output[i] = input[i] * (scale * int32_t(hash >= least));
  }
}

template <class T>
void add_scaled(size_t width, T* __restrict sum, const T* __restrict row, T factor) {
  for (size_t i = 0; i < width; ++i) sum[i] += factor * row[i];
}

template <class T>
T dot(size_t width, const T* a, const T* b) {
  constexpr size_t kLanes = 16;
  typedef T Lanes __attribute__((vector_size(kLanes * sizeof(T)), aligned(sizeof(T)), may_alias));
  Lanes sums = {};
  size_t i = 0;
  for (; i + kLanes <= width; i += kLanes) {
    sums += *reinterpret_cast<const Lanes*>(a + i) * *reinterpret_cast<const Lanes*>(b + i);
  }
  T total = 0;
  for (; i < width; ++i) total += a[i] * b[i];
  for (size_t k = 0; k < 4; ++k) total += (sums[k] + sums[k + 4]) + (sums[k + 8] + sums[k + 12]);
  return total;
}

struct AdamStep {
  float rate, mean_decay, square_decay, epsilon, shrinking;
};

template <class T>
void adam(size_t size, T* __restrict weights, const T* __restrict gradient, T* __restrict means,
          T* __restrict squares, AdamStep step) {
  for (size_t i = 0; i < size; ++i) {
    means[i] += (1 - step.mean_decay) * (gradient[i] - means[i]);
    squares[i] += (1 - step.square_decay) * (gradient[i] * gradient[i] - squares[i]);
    weights[i] -=
        step.shrinking * weights[i] + step.rate * means[i] / (std::sqrt(squares[i]) + step.epsilon);
  }
}

template <class T>
void adagrad(size_t width, T* weights, const T* gradient, T& squares, T rate) {
  squares += dot(width, gradient, gradient) / width;
  add_scaled(width, weights, gradient, -rate / std::sqrt(squares));
}

}  // namespace moses_ff::training

#pragma once

#include <cstdint>
#include <vector>

#include "bytes.h"

namespace moses_ff {

// A score and an index in one integer, which is greater for the better score and the lower index.
inline uint64_t ranked(float score, uint32_t index) {
  const int32_t bits = load<int32_t>(&score);
  const uint32_t ordered = bits ^ ((bits >> 31) | 0x80000000);
  return uint64_t{ordered} << 32 | ~index;
}

inline uint32_t index_of(uint64_t ranked) { return ~static_cast<uint32_t>(ranked); }

inline float score_of(uint64_t ranked) {
  const int32_t ordered = ranked >> 32;
  const uint32_t bits = ordered ^ ((~ordered >> 31) | 0x80000000);
  return load<float>(&bits);
}

// Quicker than std::priority_queue on integers, as the way down has no branch to mispredict.
class MaxHeap {
 public:
  bool empty() const { return values_.empty(); }
  void clear() { values_.clear(); }

  void push(uint64_t value) {
    values_.push_back(value);
    raise(values_.size() - 1, value);
  }

  uint64_t pop() {
    const uint64_t top = values_[0], last = values_.back();
    const size_t size = values_.size() - 1;
    size_t hole = 0;
    for (size_t child = 1; child < size; child = 2 * hole + 1) {
      child += (values_[child + 1] > values_[child]) & (child + 1 < size);
      values_[hole] = values_[child];
      hole = child;
    }
    raise(hole, last);
    values_.pop_back();
    return top;
  }

 private:
  void raise(size_t hole, uint64_t value) {
    for (; hole && values_[(hole - 1) / 2] < value; hole = (hole - 1) / 2) {
      values_[hole] = values_[(hole - 1) / 2];
    }
    values_[hole] = value;
  }

  std::vector<uint64_t> values_;
};

}  // namespace moses_ff

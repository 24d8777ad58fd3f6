#pragma once

#include <cstdint>
#include <vector>

namespace moses_ff {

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

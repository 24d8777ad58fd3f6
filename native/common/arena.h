#pragma once

#include <algorithm>
#include <memory>
#include <type_traits>
#include <vector>

#include "slice.h"

namespace moses_ff {

// Hands out memory that lives until clear(), which keeps it for reuse. Destructors never run.
class Arena {
 public:
  template <class T>
  T* allocate(size_t count) {
    static_assert(std::is_trivially_destructible<T>::value && alignof(T) <= kAlignment, "");
    const size_t bytes = (count * sizeof(T) + kAlignment - 1) / kAlignment * kAlignment;
    if (bytes > left_) next_block(bytes);
    left_ -= bytes;
    used_ += bytes;
    free_ += bytes;
    return reinterpret_cast<T*>(free_ - bytes);
  }

  template <class T>
  T* make(const T& value) {
    return new (allocate<T>(1)) T(value);
  }

  template <class T>
  Slice<T> copy(Slice<T> items) {
    T* copied = allocate<T>(items.size());
    std::uninitialized_copy(items.begin(), items.end(), copied);
    return {copied, items.size()};
  }

  size_t used() const { return used_; }
  void clear() { blocks_in_use_ = left_ = used_ = 0; }

 private:
  static constexpr size_t kAlignment = 8;
  static constexpr size_t kBlockSize = 1 << 18;

  struct Block {
    std::unique_ptr<char[]> memory;
    size_t size = 0;
  };

  void next_block(size_t at_least) {
    if (blocks_in_use_ == blocks_.size()) blocks_.emplace_back();
    Block& block = blocks_[blocks_in_use_];
    if (block.size < at_least) {
      const size_t size = std::max(at_least, +kBlockSize);
      block.memory.reset(new char[size]);
      block.size = size;
    }
    ++blocks_in_use_;
    free_ = block.memory.get();
    left_ = block.size;
  }

  std::vector<Block> blocks_;
  size_t blocks_in_use_ = 0;
  char* free_ = nullptr;
  size_t left_ = 0;
  size_t used_ = 0;
};

}  // namespace moses_ff

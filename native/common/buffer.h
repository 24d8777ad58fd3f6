#pragma once

#include <algorithm>
#include <cstdlib>
#include <new>
#include <string_view>
#include <utility>

#include "bytes.h"

namespace moses_ff {

inline std::string_view view(Bytes bytes) { return {bytes.data, bytes.size}; }

// Growing output that is written through a raw pointer and never zero-filled:
//
//   char* at = buffer.reserve(at most);  ...write...  buffer.commit(at);
class Buffer {
 public:
  Buffer() = default;
  Buffer(Buffer&& other) noexcept
      : data_(std::exchange(other.data_, nullptr)),
        size_(std::exchange(other.size_, 0)),
        capacity_(std::exchange(other.capacity_, 0)) {}
  ~Buffer() { std::free(data_); }

  size_t size() const { return size_; }
  Bytes bytes() const { return {data_, size_}; }
  void clear() { size_ = 0; }

  char* reserve(size_t extra) {
    if (size_ + extra >= capacity_) {
      const size_t capacity = std::max(2 * capacity_, size_ + extra + 1);
      void* grown = std::realloc(data_, capacity);
      if (!grown) throw std::bad_alloc();
      data_ = static_cast<char*>(grown);
      capacity_ = capacity;
    }
    return data_ + size_;
  }

  void commit(const char* end) { size_ = end - data_; }
  void append(std::string_view text) {
    commit(std::copy(text.begin(), text.end(), reserve(text.size())));
  }
  template <class T>
  void put(const T& value) {
    commit(store(reserve(sizeof value), value));
  }

 private:
  char* data_ = nullptr;
  size_t size_ = 0;
  size_t capacity_ = 0;
};

}  // namespace moses_ff

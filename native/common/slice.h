#pragma once

#include <cstddef>
#include <vector>

namespace moses_ff {

// A read-only view of an array.
template <class T>
class Slice {
 public:
  Slice() = default;
  Slice(const T* data, size_t size) : data_(data), size_(size) {}
  Slice(const std::vector<T>& items) : Slice(items.data(), items.size()) {}

  const T* begin() const { return data_; }
  const T* end() const { return data_ + size_; }
  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  const T& operator[](size_t i) const { return data_[i]; }

 private:
  const T* data_ = nullptr;
  size_t size_ = 0;
};

}  // namespace moses_ff

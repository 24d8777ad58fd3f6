// Finds entries in a sorted array. Each has the top bits of a key, and a small value below them.
#pragma once

#include <algorithm>

#include "../common/buffer.h"
#include "../common/slice.h"

namespace moses_ff {

class KeyIndex {
 public:
  static constexpr int kValueBits = 12;
  static constexpr uint64_t kValueMask = (1 << kValueBits) - 1;

  static uint64_t entry(uint64_t key, uint64_t value) { return (key & ~kValueMask) | value; }

  // The entries must stay.
  explicit KeyIndex(Slice<uint64_t> entries) : entries_(entries) {
    while (size_t{8} << bits_ < entries.size()) ++bits_;
    for (size_t i = 0; i < entries.size(); ++i) starts_.resize(bucket(entries[i]) + 1, i);
    starts_.resize((size_t{1} << bits_) + 1, entries.size());
  }

  Slice<uint64_t> find(uint64_t key) const {
    const uint64_t* first = entries_.begin() + starts_[bucket(key)];
    const uint64_t* last = entries_.begin() + starts_[bucket(key) + 1];
    first = std::lower_bound(first, last, entry(key, 0));
    last = std::upper_bound(first, last, entry(key, kValueMask));
    return Slice<uint64_t>(first, last - first);
  }

  // Calls visit(i, the entries of keys[i]) in order, fetching ahead.
  template <class Visit>
  void find_all(const std::vector<uint64_t>& keys, Visit visit) const {
    for (size_t i = 0; i < keys.size(); ++i) {
      if (i + 16 < keys.size()) {
        __builtin_prefetch(&starts_[bucket(keys[i + 16])]);
        __builtin_prefetch(entries_.begin() + starts_[bucket(keys[i + 8])]);
      }
      visit(i, find(keys[i]));
    }
  }

 private:
  size_t bucket(uint64_t key) const { return key >> (64 - bits_); }

  Slice<uint64_t> entries_;
  int bits_ = 1;
  std::vector<size_t> starts_;
};

}  // namespace moses_ff

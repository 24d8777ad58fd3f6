#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

namespace moses_ff {

// An open-addressed map whose keys are already 64-bit hashes. Things with equal hashes count as
// equal, and the hash 0 as 1.
template <class Value>
class HashMap {
 public:
  size_t size() const { return size_; }

  // Keeps room for as many keys as there were, since the next use is usually much like the last.
  void clear() {
    size_t capacity = 64;
    while (capacity < 4 * size_) capacity *= 2;
    slots_.assign(capacity, Slot{});
    size_ = 0;
  }

  // Returns the key's value, which starts as Value{}, and whether the key is new.
  std::pair<Value&, bool> insert(uint64_t key) {
    if (3 * size_ >= 2 * slots_.size()) grow();
    Slot& slot = slots_[position(key)];
    const bool is_new = !slot.key;
    slot.key = key + !key;
    size_ += is_new;
    return {slot.value, is_new};
  }

  // Value{} for a key that is absent.
  Value find(uint64_t key) const { return size_ ? slots_[position(key)].value : Value{}; }

  template <class Visit>
  void for_each(Visit visit) const {
    for (const Slot& slot : slots_) {
      if (slot.key) visit(slot.value);
    }
  }

  template <class Visit>
  void for_each_entry(Visit visit) const {
    for (const Slot& slot : slots_) {
      if (slot.key) visit(slot.key, slot.value);
    }
  }

  // Keys that come in the order of another map would crowd a map that has yet to grow.
  void reserve(size_t count) {
    while (3 * count >= 2 * slots_.size()) grow();
  }

  void prefetch(uint64_t key) const {
    if (size_) __builtin_prefetch(&slots_[key & (slots_.size() - 1)]);
  }

 private:
  struct Slot {
    uint64_t key = 0;
    Value value{};
  };

  size_t position(uint64_t key) const {
    key += !key;
    const size_t mask = slots_.size() - 1;
    size_t at = key & mask;
    while (slots_[at].key && slots_[at].key != key) at = (at + 1) & mask;
    return at;
  }

  void grow() {
    const size_t capacity = std::max<size_t>(16, 2 * slots_.size());
    std::vector<Slot> old(capacity);
    old.swap(slots_);
    for (const Slot& slot : old) {
      if (slot.key) slots_[position(slot.key)] = slot;
    }
  }

  std::vector<Slot> slots_;
  size_t size_ = 0;
};

}  // namespace moses_ff

#pragma once

#include <vector>

#include "hash.h"

namespace moses_ff {

const uint32_t kNoWord = 0xffffffff;

// Numbers distinct strings in the order that they are added.
class Vocabulary {
 public:
  Vocabulary() : slots_(16, kNoWord) {}

  // From words that each end with a newline.
  explicit Vocabulary(Bytes lines) : Vocabulary() {
    const char* start = lines.data;
    for (const char* at = start; at != lines.end(); ++at) {
      if (*at != '\n') continue;
      add(Bytes(start, at - start));
      start = at + 1;
    }
  }

  explicit Vocabulary(const std::vector<std::string>& words) : Vocabulary() {
    for (const std::string& word : words) add(word);
  }

  uint32_t size() const { return static_cast<uint32_t>(words_.size()); }
  const std::string& operator[](uint32_t id) const { return words_[id]; }
  uint32_t find(Bytes word) const { return slots_[slot_of(word)]; }

  uint32_t add(Bytes word) {
    uint32_t& slot = slots_[slot_of(word)];
    if (slot != kNoWord) return slot;
    slot = size();
    words_.push_back(word.str());
    if (words_.size() * 3 > slots_.size()) grow();
    return size() - 1;
  }

  std::string lines() const {
    std::string joined;
    for (const std::string& word : words_) joined.append(word).push_back('\n');
    return joined;
  }

 private:
  size_t slot_of(Bytes word) const {
    const size_t mask = slots_.size() - 1;
    size_t slot = hash_bytes(word) & mask;
    for (; slots_[slot] != kNoWord; slot = (slot + 1) & mask) {
      const std::string& held = words_[slots_[slot]];
      if (held.size() == word.size && std::memcmp(held.data(), word.data, word.size) == 0) break;
    }
    return slot;
  }

  void grow() {
    slots_.assign(slots_.size() * 2, kNoWord);
    for (uint32_t id = 0; id < size(); ++id) slots_[slot_of(words_[id])] = id;
  }

  std::vector<std::string> words_;
  std::vector<uint32_t> slots_;
};

}  // namespace moses_ff

#pragma once

#include "hash.h"

namespace moses_ff {

// A hash of words that can be joined without seeing the words again.
struct Yield {
  Yield() : hash(0), scale(1) {}
  explicit Yield(Bytes word) : hash(hash_bytes(word)), scale(0x9e3779b97f4a7c15) {}

  void append(const Yield& next) {
    hash = hash * next.scale + next.hash;
    scale *= next.scale;
  }

  uint64_t key() const { return mix(finish_hash(hash), scale); }

  uint64_t hash, scale;
};

}  // namespace moses_ff

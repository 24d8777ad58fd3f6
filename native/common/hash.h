// Hashes that are stored in files, so they must never change with the platform or the release.
#pragma once

#include "bytes.h"

namespace moses_ff {

const uint64_t kHashSeed = 0x243f6a8885a308d3;

inline uint64_t wide_product_high(uint64_t a, uint64_t b) {
  return static_cast<uint64_t>((static_cast<__uint128_t>(a) * b) >> 64);
}

inline uint64_t mix(uint64_t hash, uint64_t value) {
  const uint64_t kOdd = 0x9e3779b97f4a7c15;
  const __uint128_t product = static_cast<__uint128_t>(hash ^ value) * kOdd;
  return static_cast<uint64_t>(product >> 64) ^ static_cast<uint64_t>(product);
}

// One more round, for hashes whose bits are used in parts.
inline uint64_t finish_hash(uint64_t hash) { return mix(hash, kHashSeed); }

// For maps in memory only.
inline uint64_t address_key(const void* thing) {
  return finish_hash(reinterpret_cast<uintptr_t>(thing));
}

inline uint64_t hash_bytes(Bytes bytes) {
  const char* at = bytes.data;
  uint64_t hash = mix(kHashSeed, bytes.size);
  if (bytes.size >= 8) {
    uint64_t second_lane = ~hash;
    for (; bytes.end() - at > 16; at += 16) {
      hash = mix(hash, load<uint64_t>(at));
      second_lane = mix(second_lane, load<uint64_t>(at + 8));
    }
    if (bytes.end() - at > 8) hash = mix(hash, load<uint64_t>(at));
    return mix(hash, mix(second_lane, load<uint64_t>(bytes.end() - 8)));
  }
  uint64_t packed = 0;
  if (bytes.size >= 4) {
    packed = uint64_t(load<uint32_t>(at)) << 32 | load<uint32_t>(bytes.end() - 4);
  } else if (bytes.size) {
    packed = uint8_t(at[0]) << 16 | uint8_t(at[bytes.size / 2]) << 8 | uint8_t(at[bytes.size - 1]);
  }
  return finish_hash(mix(hash, packed));
}

}  // namespace moses_ff

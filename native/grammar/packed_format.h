// The layout of a packed table, inside the frame of common/binary_file.h.
//
// The bulk holds groups, then an index. A group is a run of rules with one source side:
//
//   checksum:u32 size:varint | source length, symbols | rule...
//   rule: flags:u8 | target length, symbols | link count, links | scores:f32... count:f32 | vectors
//
// Lengths, symbols and links (target position × source length + source position) are varints.
//
// The index is a hash table over source sides and their prefixes. Each bucket is one cache line
// with its own checksum, and a full one overflows into the next. An unsorted table has several
// groups for one source: the index points to the first, and the section "repeats" lists the rest.
#pragma once

#include "../common/binary_file.h"
#include "rule.h"

namespace moses_ff {
namespace packed {

const FileFormat kFormat = {"MFFPACK\n", 1, "packed rule table (see moses-ff pack)"};

const uint8_t kHasLabelS = 1, kHasVectors = 2;

struct Layout {
  uint64_t rules;
  uint64_t scores;
  uint64_t groups_end;
  uint64_t index_begin;
  uint64_t home_buckets;  // that hashes map to; overflow may add more
};

// A slot is 0, or: fingerprint:20 | kExtends | kRepeats | offset of the first group, or 0:42
const int kFingerprintShift = 44;
const uint64_t kExtends = 1ull << 43, kRepeats = 1ull << 42, kOffsetMask = kRepeats - 1;
const size_t kSlotsPerBucket = 7;

struct Bucket {
  uint64_t expected_checksum() const {
    uint64_t sum = kHashSeed;
    for (size_t i = 0; i < kSlotsPerBucket; ++i) sum += slots[i] * (kHashSeed + 2 * i);
    return sum;
  }

  uint64_t slots[kSlotsPerBucket];
  uint64_t checksum;
};

struct Repeat {
  uint64_t first_group, later_group;
};

inline uint32_t group_checksum(Bytes body) { return static_cast<uint32_t>(hash_bytes(body)); }

// Reads the body of a group, trusting nothing in it. After a fault, next() returns false and so
// does intact().
class GroupReader {
 public:
  GroupReader(Bytes body, size_t scores, uint32_t words, Rule& rule, bool starts_with_source = true)
      : at_(body.data), end_(body.end()), symbols_(kFirstWord + words), rule_(rule) {
    rule.scores.resize(scores);
    if (starts_with_source) read_symbols(rule.source);
    for (Symbol symbol : rule.source) intact_ &= !is_gap(symbol) || symbol < kLabels;
    gaps_ = rule.gaps();
    intact_ &= !rule.source.empty() && gaps_ <= kMaxGaps;
  }

  bool intact() const { return intact_; }

  const char* position() const { return at_; }

  bool next() {
    if (!intact_ || at_ == end_) return false;
    const uint8_t flags = *at_++;
    rule_.label = flags & kHasLabelS ? kLabelS : kLabelX;
    read_symbols(rule_.target);
    uint64_t gap_uses = 0;  // a byte a gap
    for (Symbol symbol : rule_.target) gap_uses += is_gap(symbol) ? 1ull << 8 * symbol : 0;
    intact_ &= gap_uses == (0x01010101ull >> 8 * (kMaxGaps - gaps_));
    rule_.links.resize(varint(kMaxSymbols * kMaxSymbols + 1));
    const uint32_t width = static_cast<uint32_t>(rule_.source.size());
    for (Link& link : rule_.links) {
      const uint32_t cell = varint(width * rule_.target.size());
      link = Link{static_cast<uint8_t>(cell % width), static_cast<uint8_t>(cell / width)};
    }
    const Bytes numbers = take((rule_.scores.size() + 1) * sizeof(float));
    rule_.vectors = flags & kHasVectors ? take(varint(kUnknownSymbol)) : Bytes();
    if (!intact_) return false;
    for (size_t i = 0; i < rule_.scores.size(); ++i) {
      rule_.scores[i] = load<float>(numbers.data + i * sizeof(float));
      intact_ &= rule_.scores[i] >= -100 && rule_.scores[i] <= 100;
    }
    rule_.count = load<float>(numbers.end() - sizeof(float));
    return intact_;
  }

 private:
  uint32_t varint(size_t limit) {
    uint32_t value = 0;
    if (read_varint(at_, end_, value) && value < limit) return value;
    intact_ = false;
    return 0;
  }

  Bytes take(size_t size) {
    intact_ &= size <= static_cast<size_t>(end_ - at_);
    const Bytes taken(at_, intact_ ? size : 0);
    at_ = taken.end();
    return taken;
  }

  void read_symbols(std::vector<Symbol>& side) {
    side.resize(varint(kMaxSymbols + 1));
    for (Symbol& symbol : side) symbol = varint(symbols_);
  }

  const char* at_;
  const char* end_;
  size_t symbols_;
  Rule& rule_;
  size_t gaps_;
  bool intact_ = true;
};

// Finds the body of the group at the start of `bytes`. False if it is damaged.
inline bool open_group(Bytes bytes, Bytes& body) {
  if (bytes.size < sizeof(uint32_t)) return false;
  const char* at = bytes.data + sizeof(uint32_t);
  uint32_t size = 0;
  if (!read_varint(at, bytes.end(), size) || size > static_cast<size_t>(bytes.end() - at)) {
    return false;
  }
  body = Bytes(at, size);
  return true;
}

}  // namespace packed
}  // namespace moses_ff

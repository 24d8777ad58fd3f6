// The layout of a packed table, inside the frame of common/binary_file.h.
//
// The bulk holds groups, then an index. A group is a run of rules with one source side:
//
//   checksum:u32 size:varint | source length, symbols | rule...
//   rule: flags:u8 | count, scores | tail
//   tail: sizes | target symbols | vectors | links | optionally: end of links, sparse scores
//   sizes: target length:4, further bytes:4; or 0, has vectors:1, target length:7, bytes:varint
//
// Lengths, symbols and links (target position × source length + source position) are varints. The
// count and each score are a float32 or, where their flag says so, a byte: the slot_of() an equal
// value that stood earlier in that column of the group. Rules are ranked without reading their
// tails. The end of links is the first number that is no link, and version 2 never has it.
//
// The section "marks" has the offsets of some groups, at which a scan can start.
//
// The index is a hash table over source sides and their prefixes. Each bucket is one cache line
// with its own checksum, and a full one overflows into the next. An unsorted table has several
// groups for one source: the index points to the first, and the section "repeats" lists the rest.
#pragma once

#include <cfloat>

#include "../common/binary_file.h"
#include "rule.h"

namespace moses_ff {
namespace packed {

const FileFormat kFormat = {"MFFPACK\n", 2, 3, "packed rule table (see moses-ff pack)"};

const size_t kFlaggedNumbers = 7;
const uint8_t kHasLabelS = 128;  // in the flags
const uint8_t kHasVectors = 128;

inline uint8_t slot_of(uint32_t bits) { return bits * 0x9e3779b1 >> 24; }

// Memory that one thread lends to its reads. What they give is valid until the next.
struct ReadBuffers {
  ReadBuffers() : earlier() {}

  Rule rule;
  std::vector<char> bytes;
  uint32_t earlier[kFlaggedNumbers + 1][256];
};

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

// Reads bytes, trusting nothing in them. After a fault it gives zeros, and is no longer intact.
struct Cursor {
  explicit Cursor(Bytes bytes) : at(bytes.data), end(bytes.end()), intact(true) {}

  uint8_t byte() { return (intact &= at != end) ? *at++ : 0; }

  uint32_t varint(size_t limit) {
    uint32_t value = 0;
    if (read_varint(at, end, value) && value < limit) return value;
    intact = false;
    return 0;
  }

  Bytes take(size_t size) {
    intact &= size <= static_cast<size_t>(end - at);
    const Bytes taken(at, intact ? size : 0);
    at = taken.end();
    return taken;
  }

  void read_symbols(size_t count, uint32_t words, std::vector<Symbol>& side) {
    side.resize(count);
    for (Symbol& symbol : side) symbol = varint(kFirstWord + words);
  }

  const char *at, *end;
  bool intact;
};

struct TailSizes {
  explicit TailSizes(Cursor& cursor) : target(0), bytes(0), has_vectors(false) {
    const uint8_t both = cursor.byte();
    target = both >> 4;
    bytes = target + (both & 15);
    if (both) return;
    const uint8_t length = cursor.byte();
    target = length & (kHasVectors - 1);
    has_vectors = length & kHasVectors;
    bytes = cursor.varint(kUnknownSymbol);
  }

  size_t target, bytes;  // that follow these sizes
  bool has_vectors;
};

// Fills the target of a rule that has its source. False if it is damaged.
inline bool read_target(Cursor& cursor, const TailSizes& sizes, uint32_t words, Rule& rule) {
  cursor.read_symbols(sizes.target, words, rule.target);
  uint64_t gap_uses = 0;  // a byte a gap
  for (Symbol symbol : rule.target) gap_uses += is_gap(symbol) ? 1ull << 8 * symbol : 0;
  return cursor.intact && rule.target.size() <= kMaxSymbols &&
         gap_uses == (0x01010101ull >> 8 * (kMaxGaps - rule.gaps()));
}

inline size_t end_of_links(const Rule& rule) { return rule.source.size() * rule.target.size(); }

// Likewise, with all that follows the target.
inline bool read_tail(Bytes tail, uint32_t words, Rule& rule) {
  Cursor cursor(tail);
  const TailSizes sizes(cursor);
  if (!read_target(cursor, sizes, words, rule)) return false;
  rule.vectors = sizes.has_vectors ? cursor.take(cursor.varint(kUnknownSymbol)) : Bytes();
  rule.links.clear();
  const uint32_t width = static_cast<uint32_t>(rule.source.size());
  rule.sparse = Bytes();
  while (cursor.intact && cursor.at != cursor.end) {
    const uint32_t cell = cursor.varint(end_of_links(rule) + 1);
    if (cell == end_of_links(rule)) {
      rule.sparse = cursor.take(cursor.end - cursor.at);
      break;
    }
    const Link link = {static_cast<uint8_t>(cell % width), static_cast<uint8_t>(cell / width)};
    cursor.intact =
        cursor.intact && !is_gap(rule.source[link.source]) && !is_gap(rule.target[link.target]);
    rule.links.push_back(link);
  }
  return cursor.intact && rule.links.size() <= kMaxSymbols * kMaxSymbols;
}

// Reads the body of a group into buffers.rule. After a fault, next() and intact() return false.
class GroupReader {
 public:
  GroupReader(Bytes body, size_t scores, uint32_t words, ReadBuffers& buffers, uint64_t offset = 0)
      : offset_(offset),
        begin_(body.data),
        cursor_(body),
        words_(words),
        buffers_(buffers),
        rule_(buffers.rule) {
    Rule& rule = buffers.rule;
    rule.scores.resize(scores);
    cursor_.read_symbols(cursor_.varint(kMaxSymbols + 1), words, rule.source);
    for (Symbol symbol : rule.source) cursor_.intact &= !is_gap(symbol) || symbol < kLabels;
    cursor_.intact &= !rule.source.empty() && rule.gaps() <= kMaxGaps;
  }

  bool intact() const { return cursor_.intact; }
  Bytes tail() const { return tail_; }
  size_t target_size() const { return target_size_; }

  // Rises from rule to rule through the table, given the group's offset.
  uint64_t position() const { return offset_ + (cursor_.at - begin_); }

  bool next() { return skim() && (cursor_.intact = read_tail(tail_, words_, rule_)); }

  // Reads only the next rule's label, count and scores.
  bool skim() {
    if (!cursor_.intact || cursor_.at == cursor_.end) return false;
    unsigned flags = static_cast<uint8_t>(*cursor_.at++);
    rule_.label = flags & kHasLabelS ? kLabelS : kLabelX;
    flags &= kHasLabelS - 1;
    if (!read_number(flags & 1, 0, rule_.count)) return false;
    cursor_.intact &= rule_.count >= 0 && rule_.count <= FLT_MAX;
    size_t column = 0;
    for (float& score : rule_.scores) {
      column += column < kFlaggedNumbers;
      if (!read_number((flags >>= 1) & 1, column, score)) return false;
      cursor_.intact &= score >= -100 && score <= 100;
    }
    const char* const tail = cursor_.at;
    const TailSizes sizes(cursor_);
    target_size_ = sizes.target;
    tail_ = Bytes(tail, cursor_.take(sizes.bytes).end() - tail);
    return cursor_.intact;
  }

 private:
  // Without a branch on `is_repeat`, which the processor could not predict.
  bool read_number(bool is_repeat, size_t column, float& value) {
    const char* at = cursor_.at;
    const ptrdiff_t size = 4 - 3 * is_repeat;
    if (cursor_.end - at < size) return cursor_.intact = false;
    uint32_t* earlier = buffers_.earlier[column];
    const void* const places[2] = {at, earlier + static_cast<uint8_t>(*at)};
    const uint32_t bits = load<uint32_t>(places[is_repeat]);
    earlier[slot_of(bits)] = bits;
    value = load<float>(&bits);
    cursor_.at += size;
    return true;
  }

  uint64_t offset_;
  const char* begin_;
  Cursor cursor_;
  uint32_t words_;
  ReadBuffers& buffers_;
  Rule& rule_;
  Bytes tail_;
  size_t target_size_ = 0;
};

// The checksum and size that stand before a group's body.
struct GroupHeader {
  explicit GroupHeader(Bytes bytes) : checksum(0) {
    Cursor cursor(bytes);
    if (cursor.take(sizeof checksum).size) checksum = load<uint32_t>(bytes.data);
    body_size = cursor.varint(kUnknownSymbol);
    size = cursor.at - bytes.data;
    intact = cursor.intact;
  }

  uint32_t checksum;
  size_t size, body_size;
  bool intact;
};

// Takes the first group off `bytes`. False if there is none, or if it is damaged.
inline bool take_group(Bytes& bytes, Bytes& body) {
  const GroupHeader header(bytes);
  if (!header.intact || header.body_size > bytes.size - header.size) return false;
  body = Bytes(bytes.data + header.size, header.body_size);
  bytes = Bytes(body.end(), bytes.end() - body.end());
  return group_checksum(body) == header.checksum;
}

}  // namespace packed
}  // namespace moses_ff

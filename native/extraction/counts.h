// Fractional counts, and their sums by hash across the shards of a corpus.
#pragma once

#include <array>
#include <cmath>

#include "../common/buffer.h"
#include "../common/hash.h"
#include "../common/hash_map.h"
#include "../common/hash_sort.h"

namespace moses_ff {

// What one task hands to each task of the next step.
using Parts = std::vector<Buffer>;

inline size_t part_of(uint64_t hash, size_t parts) { return wide_product_high(hash, parts); }

// Fixed-point, so that sums do not depend on how the work is divided.
using Count = uint64_t;
constexpr double kCountUnit = 0x1p-36;

// A phrase pair shares a count of 1 among its rules.
inline Count share_of(uint32_t siblings) { return ((Count{1} << 37) / siblings + 1) / 2; }

// Rounds up, with Moses' slack.
inline size_t count_bin(double count) { return static_cast<size_t>(count + 0.99999); }

// The number of rules whose joint count rounds up to 0, 1, ...
struct CountBins : std::array<uint64_t, 11> {
  void add(Count joint) {
    if (const size_t bin = count_bin(joint * kCountUnit); bin < size()) ++(*this)[bin];
  }
};

struct HashedShare {
  uint64_t hash;
  uint32_t siblings;
};

// Writes each hash once: with its siblings if it has one share, or else with 0 and their sum.
inline Parts add_up(std::vector<HashedShare>& shares, size_t part_count) {
  sort_by_hash(shares, 0);
  Parts parts(part_count);
  for (size_t begin = 0, end; begin < shares.size(); begin = end) {
    const HashedShare& first = shares[begin];
    Count sum = 0;
    for (end = begin; end < shares.size() && shares[end].hash == first.hash; ++end) {
      sum += share_of(shares[end].siblings);
    }
    Buffer& out = parts[part_of(first.hash, part_count)];
    char* at = store(out.reserve(2 * sizeof(uint64_t) + kMaxVarintSize), first.hash);
    out.commit(end == begin + 1 ? store_varint(at, first.siblings)
                                : store(store_varint(at, 0), sum));
  }
  return parts;
}

// The totals of one part of what add_up wrote.
class Totals {
 public:
  void add(Bytes sums) {
    read_.clear();
    for (const char* at = sums.data; at != sums.end();) {
      const uint64_t hash = take<uint64_t>(at);
      const uint32_t siblings = take_varint(at);
      read_.emplace_back(hash, siblings ? share_of(siblings) : take<Count>(at));
    }
    for (size_t i = 0; i < read_.size(); ++i) {
      if (i + kAhead < read_.size()) totals_.prefetch(read_[i + kAhead].first);
      totals_.insert(read_[i].first).first += read_[i].second;
    }
  }

  // A Count for each hash.
  Buffer look_up(Bytes hashes) const {
    Buffer counts;
    for (const char* at = hashes.data; at != hashes.end();) {
      if (hashes.end() - at > 8 * kAhead) totals_.prefetch(load<uint64_t>(at + 8 * kAhead));
      counts.put(totals_.find(take<uint64_t>(at)));
    }
    return counts;
  }

  CountBins bins() const {
    CountBins bins{};
    totals_.for_each([&](Count total) { bins.add(total); });
    return bins;
  }

 private:
  static constexpr int kAhead = 16;

  HashMap<Count> totals_;
  std::vector<std::pair<uint64_t, Count>> read_;
};

}  // namespace moses_ff

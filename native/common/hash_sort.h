#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <vector>

namespace moses_ff {

// Where the items of each value of some leading bits of the hash begin, in a sorted vector.
struct HashDirectory {
  size_t bucket(uint64_t hash) const { return hash << skipped_bits >> 1 >> (63 - bits); }

  int skipped_bits = 0;
  int bits = 0;
  std::vector<uint32_t> starts{0, 0};
};

// A stable sort by `.hash`, whose top `shared_bits` are the same in all items. Hashes are spread
// evenly, so one counting pass leaves little for comparisons to do.
template <class Item>
HashDirectory sort_by_hash(std::vector<Item>& items, int shared_bits) {
  HashDirectory directory;
  directory.skipped_bits = shared_bits;
  while (size_t{2} << directory.bits < items.size()) ++directory.bits;
  std::vector<uint32_t>& starts = directory.starts;
  starts.assign((size_t{1} << directory.bits) + 2, 0);
  for (const Item& item : items) ++starts[directory.bucket(item.hash) + 2];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  std::vector<Item> sorted(items.size());
  for (const Item& item : items) sorted[starts[directory.bucket(item.hash) + 1]++] = item;

  const auto by_hash = [](const Item& a, const Item& b) { return a.hash < b.hash; };
  for (size_t bucket = 0; bucket + 2 < starts.size(); ++bucket) {
    const auto begin = sorted.begin() + starts[bucket], end = sorted.begin() + starts[bucket + 1];
    if (end - begin > 16) {
      if (!std::is_sorted(begin, end, by_hash)) std::stable_sort(begin, end, by_hash);
      continue;
    }
    for (auto next = begin; next != end; ++next) {
      for (auto at = next; at != begin && by_hash(at[0], at[-1]); --at) std::swap(at[0], at[-1]);
    }
  }
  items.swap(sorted);
  return directory;
}

}  // namespace moses_ff

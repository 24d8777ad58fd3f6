#pragma once

#include <cstdint>
#include <numeric>
#include <vector>

#include "slice.h"

namespace moses_ff {

// Items grouped by part, in one array and in their original order within each part.
template <class Item>
class Partitioned {
 public:
  struct Assigned {
    uint32_t part;
    Item item;
  };

  Partitioned() = default;

  Partitioned(const std::vector<Assigned>& assigned, size_t parts)
      : items_(assigned.size()), starts_(parts + 2) {
    for (const Assigned& each : assigned) ++starts_[each.part + 2];
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    for (const Assigned& each : assigned) items_[starts_[each.part + 1]++] = each.item;
  }

  Slice<Item> operator[](size_t part) const {
    return {items_.data() + starts_[part], starts_[part + 1] - starts_[part]};
  }

 private:
  std::vector<Item> items_;
  std::vector<size_t> starts_;
};

}  // namespace moses_ff

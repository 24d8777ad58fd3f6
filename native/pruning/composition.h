// The best probability that two shorter entries give a rule's translation (Zens et al. 2012):
// side by side, or with one in a gap of the other.
#pragma once

#include <cmath>

#include "key_index.h"
#include "table_chunk.h"

namespace moses_ff {

class Composition {
 public:
  // For the KeyIndex that of() takes. `score` is the one that is p(e|f).
  static std::vector<uint64_t> entries(const TableChunk& chunk, size_t score) {
    std::vector<uint64_t> entries;
    chunk.for_each([&](const Rule& rule) {
      const uint64_t cost =
          std::clamp<float>(std::round(-rule.scores[score] * kSteps), 0, KeyIndex::kValueMask);
      entries.push_back(
          KeyIndex::entry(RuleHash(rule, [](Symbol word) { return word; }).key(), cost));
    });
    return entries;
  }

  // A logarithm for each rule, or −∞. Only a phrase-based decoder can swap two entries.
  static std::vector<float> of(const TableChunk& chunk, const KeyIndex& index, bool may_swap) {
    std::vector<float> best;
    std::vector<uint64_t> keys;  // in pairs
    std::vector<uint32_t> rows;  // of each pair
    chunk.for_each([&](const Rule& rule) {
      add_splits(rule, may_swap, keys);
      rows.resize(keys.size() / 2, best.size());
      best.push_back(-INFINITY);
    });
    float first = 0;
    index.find_all(keys, [&](size_t i, Slice<uint64_t> found) {
      const float score = found.empty() ? -INFINITY : (found[0] & KeyIndex::kValueMask) / -kSteps;
      if (i % 2) best[rows[i / 2]] = std::max(best[rows[i / 2]], first + score);
      first = score;
    });
    return best;
  }

 private:
  static constexpr float kSteps = 128;  // in a unit of the logarithm

  struct Box {
    int source_begin, source_end, target_begin, target_end;
  };

  // Of the rule's symbols in `part`, with a gap in place of any `hole`.
  static uint64_t key(const Rule& rule, const Box& part, const Box* hole) {
    RuleHash hash;
    Symbol numbers[kMaxGaps] = {}, hole_number = 0, old = 0, next = 0;
    for (int i = 0; i < part.source_end; ++i) {
      const Symbol symbol = rule.source[i];
      if (hole && i == hole->source_begin) hash.add_source(kLabelX), hole_number = next++;
      const bool is_out =
          i < part.source_begin || (hole && i >= hole->source_begin && i < hole->source_end);
      if (is_gap(symbol)) numbers[old++] = is_out ? 0 : next++;
      if (!is_out) hash.add_source(symbol);
    }
    for (int j = part.target_begin; j < part.target_end; ++j) {
      if (hole && j == hole->target_begin) {
        hash.add_target(hole_number);
        j = hole->target_end - 1;
      } else {
        hash.add_target(is_gap(rule.target[j]) ? numbers[rule.target[j]] : rule.target[j]);
      }
    }
    return hash.key();
  }

  static void add_splits(const Rule& rule, bool may_swap, std::vector<uint64_t>& keys) {
    const int sources = rule.source.size(), targets = rule.target.size();
    int first[kMaxSymbols], last[kMaxSymbols], linked[kMaxSymbols];
    int links_before[kMaxSymbols + 1] = {};  // by target position
    std::fill_n(first, sources, targets), std::fill_n(last, sources, -1);
    std::fill_n(linked, sources, 0);
    rule.for_each_link([&](int i, int j) {
      first[i] = std::min(first[i], j), last[i] = std::max(last[i], j);
      ++linked[i], ++links_before[j + 1];
    });
    std::partial_sum(links_before, links_before + targets + 1, links_before);
    const Box whole{0, sources, 0, targets};
    const auto add = [&](const Box& inner) {
      const auto add_pair = [&](const Box& other, const Box* hole) {
        keys.insert(keys.end(), {key(rule, inner, nullptr), key(rule, other, hole)});
      };
      if (inner.target_end - inner.target_begin == targets) return;
      if (!may_swap) add_pair(whole, &inner);
      if (inner.source_begin) return;
      if (!inner.target_begin)
        add_pair({inner.source_end, sources, inner.target_end, targets}, nullptr);
      if (may_swap && inner.target_end == targets) {
        add_pair({inner.source_end, sources, 0, inner.target_begin}, nullptr);
      }
    };
    for (int begin = 0; begin < (may_swap ? 1 : sources); ++begin) {
      int low = targets, high = -1, links = 0;
      for (int end = begin + 1; end <= sources - !begin; ++end) {
        low = std::min(low, first[end - 1]), high = std::max(high, last[end - 1]);
        links += linked[end - 1];
        if (!links || links != links_before[high + 1] - links_before[low]) continue;
        if (end == begin + 1 && is_gap(rule.source[begin])) continue;
        // The target span may grow over words without links.
        for (int from = low; from >= 0 && links_before[from] == links_before[low]; --from) {
          for (int to = high + 1; to <= targets && links_before[to] == links_before[high + 1];
               ++to) {
            add({begin, end, from, to});
          }
        }
      }
    }
  }
};

}  // namespace moses_ff

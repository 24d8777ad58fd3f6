// What the links of a corpus add up to, for the model of docs/preparing-text.md.
//
// There are two directions. In direction `side`, each word of that side picks one word of the
// other side, or none.
#pragma once

#include <array>
#include <numeric>

#include "../common/hash.h"
#include "../common/hash_map.h"
#include "../common/slice.h"

namespace moses_ff {

constexpr int kMaxAlignedLength = 200;
constexpr uint8_t kNoPick = 255;

// A sentence pair. Both languages share one numbering of words, so that a copy can be seen.
struct LinkedPair {
  int length(int side) const { return words[side].size(); }

  Slice<int32_t> words[2];
  uint8_t* picks[2];
};

struct LinkCounts {
  static constexpr int kFertilities = 8;  // the last stands for all higher ones
  static constexpr int kJumps = 2 * kMaxAlignedLength + 3, kNoJump = kJumps / 2;

  using Fertilities = std::array<int32_t, kFertilities>;

  // In one direction.
  struct Word {
    int32_t count() const { return std::accumulate(times.begin(), times.end(), 0); }

    int32_t picked;     // by others
    int32_t unlinked;   // how often it picks none
    Fertilities times;  // how often it is picked by 0, 1, 2... words
  };

  static uint64_t key(uint32_t source, uint32_t target) {
    return mix(kHashSeed, uint64_t(source) << 32 | target);
  }

  // A `change` of -1 takes the pair out again.
  void add(const LinkedPair& pair, int change) {
    for (int side = 0; side < 2; ++side) {
      const Slice<int32_t> own = pair.words[side], other = pair.words[!side];
      uint8_t fertility[kMaxAlignedLength] = {};
      int previous = -1;
      for (size_t j = 0; j < own.size(); ++j) {
        const int i = pair.picks[side][j];
        if (i == kNoPick) {
          words[own[j]][side].unlinked += change;
          totals[side].unlinked += change;
          continue;
        }
        pairs.insert(side ? key(other[i], own[j]) : key(own[j], other[i])).first[side] += change;
        words[other[i]][side].picked += change;
        jumps[side][kNoJump + i - std::exchange(previous, i)] += change;
        ++fertility[i];
      }
      jumps[side][kNoJump + other.size() - previous] += change;
      for (size_t i = 0; i < other.size(); ++i) {
        const int capped = std::min<int>(fertility[i], kFertilities - 1);
        words[other[i]][side].times[capped] += change;
        totals[side].times[capped] += change;
      }
    }
  }

  // Sampling leaves many pairs behind that are linked no longer.
  void drop_empty_pairs() {
    decltype(pairs) kept;
    size_t linked = 0;
    pairs.for_each([&](const std::array<int32_t, 2>& counts) { linked += counts[0] || counts[1]; });
    kept.reserve(linked);
    pairs.for_each_entry([&](uint64_t key, const std::array<int32_t, 2>& counts) {
      if (counts[0] || counts[1]) kept.insert(key).first = counts;
    });
    pairs = std::move(kept);
  }

  HashMap<std::array<int32_t, 2>> pairs;  // by direction, as all below
  std::vector<std::array<Word, 2>> words;
  std::array<Word, 2> totals = {};
  std::array<std::array<int32_t, kJumps>, 2> jumps = {};
};

}  // namespace moses_ff

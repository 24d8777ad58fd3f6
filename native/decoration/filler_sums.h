// Keeps only sums, for given rules. So its memory does not grow with the corpus.
#pragma once

#include <array>

#include "fillers.h"

namespace moses_ff {

class FillerSums : public Fillers {
 public:
  FillerSums(Source source, const std::vector<uint64_t>& keys, const std::vector<uint8_t>& gaps)
      : Fillers(std::move(source)) {
    size_t size = 1;
    for (size_t i = 0; i < keys.size(); ++i) {
      auto [start, is_new] = starts_.insert(keys[i]);
      if (is_new) start = std::exchange(size, size + kHeader + gaps[i] * values_);
    }
    sums_.resize(size);
    for (size_t i = 0; i < keys.size(); ++i) sums_[starts_.find(keys[i]) + kGaps] = gaps[i];
  }

  void collect(size_t block) override {
    const Found found = find(block, &starts_);
    for (size_t turn = 0; turn < kParts; ++turn) {
      const size_t part = (turn + 389 * block) % kParts;  // threads start apart
      const std::lock_guard<std::mutex> lock(mutexes_[part]);
      for (const Entry& entry : found.entries[part]) {
        int64_t* rule = &sums_[starts_.find(entry.hash)];
        ++rule[kCount];
        for (int gap = 0; gap < rule[kGaps] && entry.gaps[gap]; ++gap) {
          add(filler(found.vectors, entry, gap), rule + kHeader + gap * values_);
        }
      }
    }
  }

 private:
  enum { kCount, kGaps, kHeader };

  void look_up(const std::vector<uint64_t>& keys, std::vector<Result>& results,
               Buffer& out) const override {
    for (uint64_t key : keys) {
      const size_t before = out.size();
      const int64_t* rule = &sums_[starts_.find(key)];
      for (int gap = 0; rule[kCount] && gap < rule[kGaps]; ++gap) {
        append_mean(rule + kHeader + gap * values_, rule[kCount], out);
      }
      results.push_back({Bytes(nullptr, out.size() - before), rule[kCount] > 0});
    }
  }

  HashMap<uint64_t> starts_;
  std::vector<int64_t> sums_;  // a zero for absent rules; then each rule's header and sums
  std::array<std::mutex, kParts> mutexes_;
};

}  // namespace moses_ff

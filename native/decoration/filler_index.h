// Keeps every occurrence and every filler, so it needs to know no rule beforehand.
#pragma once

#include "../common/hash_sort.h"
#include "fillers.h"

namespace moses_ff {

class FillerIndex : public Fillers {
 public:
  // A gap's vector is the mean of its fillers' or, with `medians`, the point nearest to the
  // distinct ones.
  FillerIndex(Source source, bool medians);

  void collect(size_t block) override;
  void sort(size_t part) override;

 private:
  struct Part {
    std::vector<Entry> entries;
    HashDirectory directory;
  };

  void look_up(const std::vector<uint64_t>& keys, std::vector<Result>& results,
               Buffer& out) const override;
  void append_median(Slice<Entry> entries, size_t gap, Buffer& out) const;
  const Part& part_of(uint64_t key) const { return parts_[key >> (64 - kPartBits)]; }
  const int16_t* filler_of(const Entry& entry, size_t gap) const {
    return filler(vectors_[entry.block], entry, gap);
  }

  bool medians_;
  std::vector<std::vector<int16_t>> vectors_;               // by block
  std::vector<std::vector<std::vector<Entry>>> collected_;  // by block and part
  std::vector<Part> parts_;
};

}  // namespace moses_ff

// Which phrases filled each rule's gaps in the corpus, and their vectors.
//
// collect() every block, then sort() every part, each on any threads. After that it only answers.
#pragma once

#include "../common/hash_sort.h"
#include "../common/partitioned.h"
#include "decoration.h"
#include "filler_encoder.h"

namespace moses_ff {

class FillerIndex : public Decoration {
 public:
  static constexpr int kPartBits = 10;
  static constexpr size_t kParts = 1 << kPartBits;

  // A gap's vector is the mean of its fillers' or, with `medians`, the point nearest to the
  // distinct ones.
  FillerIndex(std::shared_ptr<const Occurrences> all, std::shared_ptr<const FillerEncoder> encoder,
              bool medians);

  const std::string& model_id() const override { return encoder_->model_id; }
  const Vocabulary& words() const override { return all_->corpus().words; }
  std::unique_ptr<Batch> start_batch() const override;

  void collect(size_t block);
  void sort(size_t part);

 private:
  class Rules;

  struct __attribute__((packed, aligned(4))) Entry {
    uint64_t hash;
    uint32_t parent;
    uint16_t gaps[kMaxGaps];
  };

  struct Part {
    std::vector<Entry> entries;
    HashDirectory directory;
  };

  void encode_fillers(uint32_t first_pair, const std::vector<bool>& is_filler);
  void append_vectors(const std::vector<uint64_t>& keys, std::vector<Result>& results,
                      Buffer& out) const;
  void mean_of(Slice<Entry> entries, size_t gap, float* vectors) const;
  void median_of(Slice<Entry> entries, size_t gap, float* vectors) const;
  const Part& part_of(uint64_t key) const { return parts_[key >> (64 - kPartBits)]; }
  int16_t* filler(size_t pair) const { return &fillers_[pair * values_]; }

  std::shared_ptr<const Occurrences> all_;
  std::shared_ptr<const FillerEncoder> encoder_;
  bool medians_;
  size_t values_;                       // of a filler, on all its sides
  std::unique_ptr<int16_t[]> fillers_;  // by phrase pair: its vectors, side after side
  std::vector<std::vector<std::vector<Entry>>> collected_;  // by block and part
  std::vector<Part> parts_;
};

}  // namespace moses_ff

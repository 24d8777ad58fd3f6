// Which phrases filled each rule's gaps in the corpus, and their vectors.
//
// collect() every block, then sort() every part, each on any threads. After that it only answers.
#pragma once

#include "../common/buffer.h"
#include "../common/hash_sort.h"
#include "../common/partitioned.h"
#include "../grammar/occurrences.h"
#include "../semantic/vector_model.h"

namespace moses_ff {

class FillerIndex {
 public:
  static constexpr int kPartBits = 10;
  static constexpr size_t kParts = 1 << kPartBits;

  FillerIndex(std::shared_ptr<const Occurrences> all, std::shared_ptr<const VectorModel> model);

  const Corpus& corpus() const { return all_->corpus(); }
  const VectorModel& model() const { return *model_; }

  void collect(size_t block);
  void sort(size_t part);

  // For each rule key, the mean vectors of its gaps as semantic/rule_vectors.h lays them out, or
  // nothing for a rule that the corpus lacks. They point into `storage`.
  std::vector<Bytes> mean_vectors(const std::vector<uint64_t>& keys, Buffer& storage) const;

 private:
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
  void append_mean(Slice<Entry> entries, std::vector<float>& sums, Buffer& out) const;
  const Part& part_of(uint64_t key) const { return parts_[key >> (64 - kPartBits)]; }
  int16_t* filler(size_t pair) const { return &fillers_[pair * kSides * model_->dimension()]; }

  std::shared_ptr<const Occurrences> all_;
  std::shared_ptr<const VectorModel> model_;
  std::unique_ptr<int16_t[]> fillers_;  // by phrase pair: its source vector, then its target's
  std::vector<std::vector<std::vector<Entry>>> collected_;  // by block and part
  std::vector<Part> parts_;
};

}  // namespace moses_ff

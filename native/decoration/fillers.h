// The phrases that filled each rule's gaps in a corpus, and what both ways of keeping them share.
//
// collect() every block, then sort() every part, each on any threads. After that it only answers.
#pragma once

#include "../common/hash_map.h"
#include "../common/partitioned.h"
#include "filler_encoder.h"
#include "rule_keys.h"

namespace moses_ff {

class Fillers : public Decoration {
 public:
  static constexpr int kPartBits = 10;
  static constexpr size_t kParts = 1 << kPartBits;

  struct Source {
    std::shared_ptr<const Corpus> corpus;
    Limits limits;
    std::vector<Block> blocks;
    std::shared_ptr<const FillerEncoder> encoder;
  };

  explicit Fillers(Source source)
      : source_(std::move(source)), values_(source_.encoder->sides * source_.encoder->dimension) {}

  const std::string& model_id() const override { return source_.encoder->model_id; }
  const Vocabulary& words() const override { return source_.corpus->words; }
  std::unique_ptr<Batch> start_batch() const override;

  virtual void collect(size_t block) = 0;
  virtual void sort(size_t /*part*/) {}

 protected:
  static constexpr float kScale = 32767;

  // An occurrence of a rule with gaps.
  struct Entry {
    uint64_t hash;
    uint32_t block, first_filler;
    uint16_t gaps[kMaxGaps];  // each one's filler, counted from 1 at the first; 0 for no gap
  };

  struct Found {
    Partitioned<Entry> entries;
    std::vector<int16_t> vectors;  // by filler, side after side
  };

  // Only the rules that `wanted` has a value for, unless it is null.
  Found find(size_t block, const HashMap<uint64_t>* wanted) const;

  const int16_t* filler(const std::vector<int16_t>& vectors, const Entry& entry, size_t gap) const {
    return &vectors[(size_t{entry.first_filler} + entry.gaps[gap] - 1) * values_];
  }

  // Integer sums, so that a mean does not depend on how the work is divided.
  void add(const int16_t* filler, int64_t* sums) const {
    for (size_t i = 0; i < values_; ++i) sums[i] += filler[i];
  }
  void append_mean(const int64_t* sums, size_t count, Buffer& out) const;
  void append(const float* vectors, Buffer& out) const;

  // Appends each rule's vectors to `out`, and a result that has their size.
  virtual void look_up(const std::vector<uint64_t>& keys, std::vector<Result>& results,
                       Buffer& out) const = 0;

  const Source source_;
  const size_t values_;  // of a filler, on all its sides

 private:
  class Rules;
};

}  // namespace moses_ff

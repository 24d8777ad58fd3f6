#include "filler_index.h"

#include "../common/hash_map.h"
#include "geometric_median.h"

namespace moses_ff {
namespace {

constexpr float kFillerScale = 32767;

}  // namespace

class FillerIndex::Rules : public Batch {
 public:
  explicit Rules(const FillerIndex& index) : index_(index) {}

  void add(const Rule& rule, const std::vector<Symbol>& symbols) override {
    wanted_.push_back(rule.label == kLabelX && rule.gaps() > 0);
    if (!wanted_.back()) return;
    keys_.push_back(rule_key(rule, [&](Symbol word) { return symbols[word - kFirstWord]; }));
  }

  std::vector<Result> finish() override {
    std::vector<Result> found, results;
    index_.append_vectors(keys_, found, storage_);
    locate(found);
    const Result* next = found.data();
    for (bool wanted : wanted_) results.push_back(wanted ? *next++ : Result{});
    return results;
  }

 private:
  const FillerIndex& index_;
  std::vector<bool> wanted_;
  std::vector<uint64_t> keys_;
};

std::unique_ptr<Decoration::Batch> FillerIndex::start_batch() const {
  return std::make_unique<Rules>(*this);
}

FillerIndex::FillerIndex(std::shared_ptr<const Occurrences> all,
                         std::shared_ptr<const FillerEncoder> encoder, bool medians)
    : all_(std::move(all)),
      encoder_(std::move(encoder)),
      medians_(medians),
      values_(encoder_->sides * encoder_->dimension),
      fillers_(new int16_t[all_->pairs().size() * values_]),
      collected_(all_->block_count()),
      parts_(kParts) {}

void FillerIndex::collect(size_t block) {
  const uint32_t begin = all_->block_begin(block), end = all_->block_begin(block + 1);
  std::vector<bool> is_filler(end - begin);
  std::vector<Occurrence> found;
  std::vector<Partitioned<Entry>::Assigned> entries;
  for (uint32_t parent = begin; parent < end; ++parent) {
    all_->enumerate(parent, found);
    for (const Occurrence& occurrence : found) {
      if (!occurrence.gaps[0]) continue;
      Entry entry{Placement(*all_, occurrence).key(), parent, {}};
      for (size_t i = 0; i < kMaxGaps && occurrence.gaps[i]; ++i) {
        entry.gaps[i] = occurrence.gaps[i];
        is_filler[parent - begin + occurrence.gaps[i]] = true;
      }
      entries.push_back({static_cast<uint32_t>(entry.hash >> (64 - kPartBits)), entry});
    }
  }
  // One allocation a part, so that sort() can free them as it goes.
  const Partitioned<Entry> by_part(entries, kParts);
  for (size_t part = 0; part < kParts; ++part) {
    collected_[block].emplace_back(by_part[part].begin(), by_part[part].end());
  }
  encode_fillers(begin, is_filler);
}

void FillerIndex::encode_fillers(uint32_t first_pair, const std::vector<bool>& is_filler) {
  const FillerEncoder::Encode encode = encoder_->over(all_->corpus());
  std::vector<float> vectors(values_);
  for (size_t i = 0; i < is_filler.size(); ++i) {
    if (!is_filler[i]) continue;
    encode(all_->pairs()[first_pair + i], vectors.data());
    int16_t* stored = filler(first_pair + i);
    for (size_t j = 0; j < values_; ++j) stored[j] = vectors[j] * kFillerScale;
  }
}

void FillerIndex::sort(size_t part) {
  size_t size = 0;
  for (const auto& block : collected_) size += block[part].size();
  std::vector<Entry>& entries = parts_[part].entries;
  entries.reserve(size);
  for (auto& block : collected_) {
    const std::vector<Entry> taken = std::move(block[part]);
    entries.insert(entries.end(), taken.begin(), taken.end());
  }
  parts_[part].directory = sort_by_hash(entries, kPartBits);
}

void FillerIndex::append_vectors(const std::vector<uint64_t>& keys, std::vector<Result>& results,
                                 Buffer& out) const {
  // Each step of a lookup misses the cache, so take it for a batch of keys, prefetching the next.
  constexpr size_t kBatch = 32;
  const size_t filler_bytes = values_ * sizeof(int16_t), dimension = encoder_->dimension;
  std::vector<float> vectors(values_);
  for (size_t first = 0; first < keys.size(); first += kBatch) {
    const size_t count = std::min(kBatch, keys.size() - first);
    const uint32_t* starts[kBatch];
    Slice<Entry> found[kBatch];
    for (size_t i = 0; i < count; ++i) {
      const HashDirectory& directory = part_of(keys[first + i]).directory;
      __builtin_prefetch(starts[i] = &directory.starts[directory.bucket(keys[first + i])]);
    }
    for (size_t i = 0; i < count; ++i) {
      const Entry* entries = part_of(keys[first + i]).entries.data();
      found[i] = {entries + starts[i][0], starts[i][1] - starts[i][0]};
      __builtin_prefetch(found[i].begin());
      __builtin_prefetch(found[i].end());
    }
    for (size_t i = 0; i < count; ++i) {
      const Entry *begin = found[i].begin(), *end = found[i].end();
      while (begin != end && begin->hash != keys[first + i]) ++begin;
      while (begin != end && end[-1].hash != keys[first + i]) --end;
      found[i] = Slice<Entry>(begin, end - begin);
      for (size_t gap = 0; begin != end && gap < kMaxGaps && begin->gaps[gap]; ++gap) {
        const char* vectors = reinterpret_cast<char*>(filler(begin->parent + begin->gaps[gap]));
        for (size_t at = 0; at < filler_bytes + 63; at += 64) __builtin_prefetch(vectors + at);
      }
    }
    for (size_t i = 0; i < count; ++i) {
      const size_t before = out.size();
      for (size_t gap = 0; !found[i].empty() && gap < kMaxGaps && found[i][0].gaps[gap]; ++gap) {
        medians_ ? median_of(found[i], gap, vectors.data())
                 : mean_of(found[i], gap, vectors.data());
        for (size_t at = 0; at < values_; at += dimension) {
          out.commit(quantize(&vectors[at], dimension, out.reserve(quantized_size(dimension))));
        }
      }
      results.push_back({Bytes(nullptr, out.size() - before), !found[i].empty()});
    }
  }
}

void FillerIndex::mean_of(Slice<Entry> entries, size_t gap, float* vectors) const {
  const float weight = 1 / kFillerScale / entries.size();
  std::fill_n(vectors, values_, 0.0f);
  for (const Entry& entry : entries) {
    const int16_t* stored = filler(entry.parent + entry.gaps[gap]);
    for (size_t i = 0; i < values_; ++i) vectors[i] += stored[i] * weight;
  }
}

void FillerIndex::median_of(Slice<Entry> entries, size_t gap, float* vectors) const {
  if (entries.size() == 1) return mean_of(entries, gap, vectors);
  const size_t dimension = encoder_->dimension, padded = padded_size(dimension);
  std::vector<float> points, median(padded);
  for (size_t side = 0; side < values_; side += dimension) {
    HashMap<bool> seen;  // equal phrases have equal vectors
    points.clear();
    for (const Entry& entry : entries) {
      const int16_t* stored = filler(entry.parent + entry.gaps[gap]) + side;
      const Bytes bytes(reinterpret_cast<const char*>(stored), dimension * sizeof(int16_t));
      if (!seen.insert(hash_bytes(bytes)).second) continue;
      points.resize(points.size() + padded);
      float* point = &*points.end() - padded;
      for (size_t i = 0; i < dimension; ++i) point[i] = stored[i] / kFillerScale;
    }
    geometric_median(points, padded, median.data());
    std::copy_n(median.begin(), dimension, vectors + side);
  }
}

}  // namespace moses_ff

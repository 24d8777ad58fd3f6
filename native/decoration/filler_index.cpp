#include "filler_index.h"

#include "geometric_median.h"

namespace moses_ff {

FillerIndex::FillerIndex(Source source, bool medians)
    : Fillers(std::move(source)),
      medians_(medians),
      vectors_(source_.blocks.size()),
      collected_(source_.blocks.size()),
      parts_(kParts) {}

void FillerIndex::collect(size_t block) {
  Found found = find(block, nullptr);
  vectors_[block] = std::move(found.vectors);
  // One allocation a part, so that sort() can free them as it goes.
  for (size_t part = 0; part < kParts; ++part) {
    collected_[block].emplace_back(found.entries[part].begin(), found.entries[part].end());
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

void FillerIndex::look_up(const std::vector<uint64_t>& keys, std::vector<Result>& results,
                          Buffer& out) const {
  // Each step of a lookup misses the cache, so take it for a batch of keys, prefetching the next.
  constexpr size_t kBatch = 32;
  const size_t filler_bytes = values_ * sizeof(int16_t);
  std::vector<int64_t> sums(values_);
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
        const char* vectors = reinterpret_cast<const char*>(filler_of(*begin, gap));
        for (size_t at = 0; at < filler_bytes + 63; at += 64) __builtin_prefetch(vectors + at);
      }
    }
    for (size_t i = 0; i < count; ++i) {
      const size_t before = out.size();
      for (size_t gap = 0; !found[i].empty() && gap < kMaxGaps && found[i][0].gaps[gap]; ++gap) {
        if (medians_ && found[i].size() > 1) {
          append_median(found[i], gap, out);
          continue;
        }
        std::fill(sums.begin(), sums.end(), 0);
        for (const Entry& entry : found[i]) add(filler_of(entry, gap), sums.data());
        append_mean(sums.data(), found[i].size(), out);
      }
      results.push_back({Bytes(nullptr, out.size() - before), !found[i].empty()});
    }
  }
}

void FillerIndex::append_median(Slice<Entry> entries, size_t gap, Buffer& out) const {
  const size_t dimension = source_.encoder->dimension, padded = padded_size(dimension);
  std::vector<float> points, median(padded), vectors(values_);
  for (size_t side = 0; side < values_; side += dimension) {
    HashMap<bool> seen;  // equal phrases have equal vectors
    points.clear();
    for (const Entry& entry : entries) {
      const int16_t* stored = filler_of(entry, gap) + side;
      const Bytes bytes(reinterpret_cast<const char*>(stored), dimension * sizeof(int16_t));
      if (!seen.insert(hash_bytes(bytes)).second) continue;
      points.resize(points.size() + padded);
      float* point = &*points.end() - padded;
      for (size_t i = 0; i < dimension; ++i) point[i] = stored[i] / kScale;
    }
    geometric_median(points, padded, median.data());
    std::copy_n(median.begin(), dimension, &vectors[side]);
  }
  append(vectors.data(), out);
}

}  // namespace moses_ff

#include "filler_index.h"

#include "../semantic/rule_vectors.h"
#include "../semantic/span_encoder.h"

namespace moses_ff {
namespace {

constexpr float kFillerScale = 32767;  // fillers have unit length

}  // namespace

FillerIndex::FillerIndex(std::shared_ptr<const Occurrences> all,
                         std::shared_ptr<const VectorModel> model)
    : all_(std::move(all)),
      model_(std::move(model)),
      fillers_(new int16_t[all_->pairs().size() * kSides * model_->dimension()]),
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
  const size_t dimension = model_->dimension();
  for (const Side side : {kSource, kTarget}) {
    const LanguageVectors& language = model_->language(side);
    const Corpus::Text& text = side == kSource ? corpus().source : corpus().target;
    SpanEncoder spans(language.autoencoder);
    int64_t sentence = -1;
    for (size_t i = 0; i < is_filler.size(); ++i) {
      if (!is_filler[i]) continue;
      const PhrasePair& pair = all_->pairs()[first_pair + i];
      if (pair.sentence != sentence) {
        sentence = pair.sentence;
        spans.clear();
        for (Symbol word : text.sentence(sentence)) {
          language.words.embed(corpus().words[word - kFirstWord], spans.add_word());
        }
      }
      const float* vector = side == kSource ? spans.encode(pair.source_begin, pair.source_end)
                                            : spans.encode(pair.target_begin, pair.target_end);
      int16_t* stored = filler(first_pair + i) + side * dimension;
      for (size_t j = 0; j < dimension; ++j) stored[j] = vector[j] * kFillerScale;
    }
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

std::vector<Bytes> FillerIndex::mean_vectors(const std::vector<uint64_t>& keys,
                                             Buffer& storage) const {
  // Each step of a lookup misses the cache, so take it for a batch of keys, prefetching the next.
  constexpr size_t kBatch = 32;
  const size_t filler_bytes = kSides * model_->dimension() * sizeof(int16_t);
  std::vector<Bytes> results(keys.size());
  std::vector<float> sums(kMaxGaps * kSides * model_->dimension());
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
      const size_t before = storage.size();
      if (!found[i].empty()) append_mean(found[i], sums, storage);
      results[first + i].size = storage.size() - before;
    }
  }
  const char* at = storage.bytes().data;
  for (Bytes& result : results) result.data = std::exchange(at, at + result.size);
  return results;
}

void FillerIndex::append_mean(Slice<Entry> entries, std::vector<float>& sums, Buffer& out) const {
  const size_t dimension = model_->dimension(), both = kSides * dimension;
  const float weight = 1 / kFillerScale / entries.size();
  size_t gaps = 0;
  while (gaps < kMaxGaps && entries[0].gaps[gaps]) ++gaps;
  std::fill_n(sums.begin(), gaps * both, 0.0f);
  for (const Entry& entry : entries) {
    for (size_t gap = 0; gap < gaps; ++gap) {
      const int16_t* vectors = filler(entry.parent + entry.gaps[gap]);
      for (size_t i = 0; i < both; ++i) sums[gap * both + i] += vectors[i] * weight;
    }
  }
  char* at = out.reserve(quantized_offset(dimension, gaps, kSource));
  for (size_t vector = 0; vector < gaps * kSides; ++vector, at += quantized_size(dimension)) {
    quantize(&sums[vector * dimension], dimension, at);
  }
  out.commit(at);
}

}  // namespace moses_ff

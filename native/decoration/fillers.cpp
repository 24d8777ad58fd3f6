#include "fillers.h"

namespace moses_ff {

class Fillers::Rules : public Batch {
 public:
  explicit Rules(const Fillers& fillers) : fillers_(fillers) {}

  void add(const Rule& rule, const std::vector<Symbol>& symbols) override {
    wanted_.push_back(has_fillers(rule));
    if (wanted_.back()) keys_.push_back(rule_key(rule, symbols));
  }

  std::vector<Result> finish() override {
    std::vector<Result> found, results;
    fillers_.look_up(keys_, found, storage_);
    locate(found);
    const Result* next = found.data();
    for (bool wanted : wanted_) results.push_back(wanted ? *next++ : Result{});
    return results;
  }

 private:
  const Fillers& fillers_;
  std::vector<bool> wanted_;
  std::vector<uint64_t> keys_;
};

std::unique_ptr<Decoration::Batch> Fillers::start_batch() const {
  return std::make_unique<Rules>(*this);
}

Fillers::Found Fillers::find(size_t block, const HashMap<uint64_t>* wanted) const {
  constexpr size_t kAhead = 16;
  const Corpus& corpus = *source_.corpus;
  const FillerEncoder::Encode encode = source_.encoder->over(corpus);
  Occurrences occurrences(corpus, source_.limits);
  std::vector<std::pair<uint64_t, Occurrence>> rules;
  std::vector<uint32_t> numbers;  // by phrase pair: the fillers before it, and itself if it is one
  std::vector<float> encoded(values_);
  std::vector<int16_t> vectors;
  std::vector<Partitioned<Entry>::Assigned> entries;
  for (auto [sentence, end] = source_.blocks[block]; sentence < end; ++sentence) {
    occurrences.read(sentence);
    rules.clear();
    occurrences.for_each([&](const Placement& placement, const Occurrence& occurrence) {
      if (placement.gap_count) rules.emplace_back(placement.hash(corpus).key(), occurrence);
    });
    size_t kept = 0;
    numbers.assign(occurrences.pairs().size(), 0);
    for (size_t i = 0; i < rules.size(); ++i) {
      if (wanted) wanted->prefetch(rules[std::min(i + kAhead, rules.size() - 1)].first);
      if (wanted && !wanted->find(rules[i].first)) continue;
      const Occurrence& occurrence = (rules[kept++] = rules[i]).second;
      for (uint16_t gap : occurrence.gaps) numbers[occurrence.parent + gap] |= gap > 0;
    }
    uint32_t count = vectors.size() / values_;
    for (size_t pair = 0; pair < numbers.size(); ++pair) {
      if (numbers[pair]) {
        encode(sentence, occurrences.pairs()[pair], encoded.data());
        vectors.resize(vectors.size() + values_);
        std::transform(encoded.begin(), encoded.end(), vectors.end() - values_,
                       [](float value) { return value * kScale; });
      }
      numbers[pair] = count += numbers[pair];
    }
    for (size_t i = 0; i < kept; ++i) {
      const auto& [key, occurrence] = rules[i];
      Entry entry{key, uint32_t(block), numbers[occurrence.parent], {}};
      for (size_t gap = 0; gap < kMaxGaps; ++gap) {
        entry.gaps[gap] = numbers[occurrence.parent + occurrence.gaps[gap]] - entry.first_filler;
      }
      entries.push_back({static_cast<uint32_t>(key >> (64 - kPartBits)), entry});
    }
  }
  vectors.shrink_to_fit();
  return {Partitioned<Entry>(entries, kParts), std::move(vectors)};
}

void Fillers::append_mean(const int64_t* sums, size_t count, Buffer& out) const {
  float means[kSides * kMaxDimension];
  const float weight = 1 / kScale / count;
  for (size_t i = 0; i < values_; ++i) means[i] = sums[i] * weight;
  append(means, out);
}

void Fillers::append(const float* vectors, Buffer& out) const {
  const size_t dimension = source_.encoder->dimension;
  for (size_t at = 0; at < values_; at += dimension) {
    out.commit(quantize(vectors + at, dimension, out.reserve(quantized_size(dimension))));
  }
}

}  // namespace moses_ff

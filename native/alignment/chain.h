// One Markov chain over the links of a corpus.
#pragma once

#include "../common/binary_file.h"
#include "link_sampler.h"

namespace moses_ff {

const FileFormat kAlignerFormat = {"MFFALGN\n", 1, 1, "moses-ff aligner"};

// Sentences in a row. `starts` ends with the number of words.
struct AlignedSide {
  Slice<int32_t> words;
  Slice<int64_t> starts;
};

using AlignedSides = std::array<AlignedSide, 2>;

inline size_t length_of(const AlignedSide& side, size_t pair) {
  return side.starts[pair + 1] - side.starts[pair];
}

inline size_t posterior_count(const AlignedSides& sides, size_t pair) {
  const size_t sources = length_of(sides[0], pair), targets = length_of(sides[1], pair);
  return 2 * sources * targets + sources + targets;
}

class Chain {
 public:
  // The chain counts each word as its stem, which `stems` numbers. The sides must outlive it.
  Chain(AlignedSides sides, std::vector<int32_t> stems, LinkPriors priors)
      : sides_(sides), stems_(std::move(stems)), priors_(priors) {
    counts_.words.resize(*std::max_element(stems_.begin(), stems_.end()) + 1);
    for (int side = 0; side < 2; ++side) {
      picks_[side].assign(sides[side].words.size(), kNoPick);
      std::vector<bool> is_used(counts_.words.size());
      for (const int32_t word : sides[side].words) is_used[stems_[word]] = true;
      vocabulary_sizes_[side] = std::count(is_used.begin(), is_used.end(), true);
    }
  }

  // Draws the links of the pairs [begin, end) again. The first sweep must take them in order.
  void sweep(size_t begin, size_t end, Stage stage, int rounds, uint64_t seed, float* posteriors) {
    if (counts_.pairs.size() > most_pairs_) {
      counts_.drop_empty_pairs();
      most_pairs_ = counts_.pairs.size() * 5 / 4;
    }
    LinkSampler sampler(counts_, priors_, vocabulary_sizes_, stage, seed);
    int32_t stems[2][kMaxAlignedLength];
    for (size_t number = begin; number < end; ++number) {
      LinkedPair pair;
      for (int side = 0; side < 2; ++side) {
        const size_t start = sides_[side].starts[number], length = length_of(sides_[side], number);
        for (size_t i = 0; i < length; ++i) stems[side][i] = stems_[sides_[side].words[start + i]];
        pair.words[side] = {stems[side], length};
        pair.picks[side] = &picks_[side][start];
      }
      if (number < counted_) counts_.add(pair, -1);
      sampler.resample(pair, rounds, posteriors);
      counts_.add(pair, 1);
      if (posteriors) posteriors += posterior_count(sides_, number);
    }
    counted_ = std::max(counted_, end);
  }

  const AlignedSides& sides() const { return sides_; }

  std::string saved() {
    counts_.drop_empty_pairs();
    std::string bytes;
    append(bytes, Header{vocabulary_sizes_, counts_.words.size(), counts_.totals, counts_.jumps});
    for (const auto& word : counts_.words) append(bytes, word);
    counts_.pairs.for_each_entry(
        [&](uint64_t key, auto counts) { append(bytes, SavedPair{key, counts}); });
    return bytes;
  }

  // Starts from what another chain has learnt. Its stems must have the same numbers here.
  void restore(const BinaryFile& file, const std::string& section) {
    const Bytes bytes = file.section(section);
    file.require(bytes.size >= sizeof(Header));
    const Header header = load<Header>(bytes.data);
    const char* at = bytes.data + sizeof header;
    const size_t word_size = sizeof counts_.words[0];
    file.require(header.words <= (bytes.end() - at) / word_size);
    vocabulary_sizes_ = header.vocabulary_sizes;
    counts_.totals = header.totals;
    counts_.jumps = header.jumps;
    counts_.words.resize(std::max<size_t>(counts_.words.size(), header.words));
    std::memcpy(counts_.words.data(), at, header.words * word_size);
    at += header.words * word_size;
    file.require((bytes.end() - at) % sizeof(SavedPair) == 0);
    counts_.pairs.reserve((bytes.end() - at) / sizeof(SavedPair));
    for (; at != bytes.end(); at += sizeof(SavedPair)) {
      counts_.pairs.insert(load<SavedPair>(at).key).first = load<SavedPair>(at).counts;
    }
  }

 private:
  struct Header {
    std::array<int, 2> vocabulary_sizes;
    uint64_t words;
    decltype(LinkCounts::totals) totals;
    decltype(LinkCounts::jumps) jumps;
  };

  struct SavedPair {
    uint64_t key;
    std::array<int32_t, 2> counts;
  };

  AlignedSides sides_;
  std::vector<int32_t> stems_;
  LinkPriors priors_;
  std::array<int, 2> vocabulary_sizes_;
  LinkCounts counts_;
  std::vector<uint8_t> picks_[2];
  size_t counted_ = 0;     // sentence pairs
  size_t most_pairs_ = 0;  // of words, before the empty ones are dropped again
};

// For each source and then each target word of the pairs, its likeliest pick, or kNoPick.
inline std::vector<uint8_t> likeliest_picks(const AlignedSides& sides, size_t begin, size_t end,
                                            const float* posteriors) {
  std::vector<uint8_t> picks;
  for (size_t pair = begin; pair < end; ++pair) {
    for (int side = 0; side < 2; ++side) {
      const size_t others = length_of(sides[!side], pair);
      for (size_t j = 0; j < length_of(sides[side], pair); ++j, posteriors += others + 1) {
        const size_t best = std::max_element(posteriors, posteriors + others + 1) - posteriors;
        picks.push_back(best == others ? kNoPick : best);
      }
    }
  }
  return picks;
}

}  // namespace moses_ff

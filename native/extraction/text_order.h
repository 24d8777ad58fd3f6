// Sorts rules as their lines would sort, byte by byte, without writing the lines.
#pragma once

#include "../grammar/placement.h"

namespace moses_ff {

// A key is a string of 64-bit words, each holding the ranks of several symbols: the source side,
// the target side, and last the order of the gaps, which the text of the sides does not show.
class TextOrder {
 public:
  explicit TextOrder(const Corpus& corpus)
      : corpus_(corpus), rank_(kFirstWord + corpus.words.size()) {
    const Vocabulary& words = corpus.words;
    std::vector<std::pair<std::string, Symbol>> spellings{{"[X][X] ", 0}, {"[X] ", 1}};
    for (uint32_t id = 0; id < words.size(); ++id) {
      spellings.emplace_back(words[id] + ' ', word_symbol(id));
    }
    std::sort(spellings.begin(), spellings.end());
    for (size_t i = 0; i < spellings.size(); ++i) rank_[spellings[i].second] = i;
    end_of_side_ = rank_[1];
    std::fill_n(rank_.begin() + 1, kMaxGaps - 1, rank_[0]);
    while (size_t{1} << bits_ < spellings.size()) ++bits_;
  }

  // The first symbols of the source side. Rules with one source side agree in it.
  uint64_t source_prefix(const Placement& placement) const {
    uint64_t prefix = 0;
    int shift = 64;
    const auto put = [&](uint64_t rank) {
      if ((shift -= bits_) >= 0) prefix |= rank << shift;
    };
    placement.for_each_source(corpus_, [&](Symbol symbol, size_t) { put(rank_[symbol]); });
    put(end_of_side_);
    return prefix;
  }

  static constexpr size_t kMaxKeyWords = kMaxSymbols + 2;

  // Writes a key of at least two words, and returns its end.
  uint64_t* write_key(const Placement& placement, uint64_t* key) const {
    uint64_t* const second = key + 1;
    uint64_t word = 0, gap_order = 0;
    int shift = 64;
    const auto put = [&](uint64_t rank) {
      if (shift < bits_) *key++ = word, word = 0, shift = 64;
      word |= rank << (shift -= bits_);
    };
    placement.for_each_source(corpus_, [&](Symbol symbol, size_t) { put(rank_[symbol]); });
    put(end_of_side_);
    placement.for_each_target(corpus_, [&](Symbol symbol, size_t) {
      put(rank_[symbol]);
      if (is_gap(symbol)) gap_order = gap_order * kMaxGaps + symbol;
    });
    put(end_of_side_);
    put(gap_order);
    *key++ = word;
    if (key == second) *key++ = 0;
    return key;
  }

 private:
  const Corpus& corpus_;
  std::vector<uint32_t> rank_;
  uint32_t end_of_side_;
  int bits_ = 8;  // enough for the order of four gaps
};

}  // namespace moses_ff

#include "cooccurrence.h"

#include <cmath>

namespace moses_ff {
namespace {

bool is_shorter(const Sentences& a, const Sentences& b) { return a.list.size() < b.list.size(); }

#if defined(__x86_64__)
__attribute__((target("popcnt")))
#endif
size_t
count_common_bits(const std::vector<Sentences>& sets, size_t words) {
  size_t count = 0;
  for (size_t i = 0; i < words; ++i) {
    uint64_t common = sets[0].bits[i];
    for (size_t set = 1; set < sets.size(); ++set) common &= sets[set].bits[i];
    count += __builtin_popcountll(common);
  }
  return count;
}

// Calls visit(sentence) for those that all the sets have. The first must be the shortest.
template <class Visit>
void for_each_common(const std::vector<Sentences>& sets, Visit visit) {
  for (uint32_t sentence : sets[0].list) {
    const auto has = [&](const Sentences& set) { return set.has(sentence); };
    if (std::all_of(sets.begin() + 1, sets.end(), has)) visit(sentence);
  }
}

size_t count_common(std::vector<Sentences>& sets, size_t bit_words) {
  std::sort(sets.begin(), sets.end(), is_shorter);
  if (sets.size() == 1) return sets[0].list.size();
  const auto has_bits = [](const Sentences& set) { return set.bits != nullptr; };
  if (sets[0].list.size() > bit_words / 2 && std::all_of(sets.begin(), sets.end(), has_bits)) {
    return count_common_bits(sets, bit_words);
  }
  size_t count = 0;
  for_each_common(sets, [&](uint32_t) { ++count; });
  return count;
}

}  // namespace

Fisher::Fisher(size_t pairs) : pairs_(pairs), log_factorials_(pairs + 1) {
  for (size_t n = 0; n <= pairs; ++n) log_factorials_[n] = std::lgamma(n + 1.0);
}

double Fisher::significance(int64_t source, int64_t target, int64_t joint) const {
  const int64_t least = std::max<int64_t>(0, source + target - pairs_);
  if (joint <= least) return 0;
  const auto log_choices = [&](int64_t n, int64_t k) {
    return log_factorials_[n] - log_factorials_[k] - log_factorials_[n - k];
  };
  // The chance of k + 1 shared sentences over that of k.
  const auto ratio = [&](double k) {
    return (source - k) * (target - k) / ((k + 1) * (pairs_ - source - target + k + 1));
  };
  // Sum the tail whose terms fall, so that few of them matter.
  const bool is_upper = ratio(joint) < 1;
  int64_t k = is_upper ? joint : joint - 1;
  const double log_first = log_choices(source, k) + log_choices(pairs_ - source, target - k) -
                           log_choices(pairs_, target);
  double sum = 1;
  for (double term = 1; term > 1e-13 * sum && k != (is_upper ? std::min(source, target) : least);) {
    sum += term *= is_upper ? ratio(k++) : 1 / ratio(--k);
  }
  return is_upper ? -log_first - std::log(sum) : -std::log1p(-std::exp(log_first) * sum);
}

// The sentences of each run of words in one side of a rule.
class Cooccurrence::Side {
 public:
  void read(const std::vector<Symbol>& side, const std::vector<Symbol>& symbols,
            const SentenceIndex& index) {
    sets.clear();
    words.clear();
    for (size_t i = 0, begin = 0; i <= side.size(); ++i) {
      if (i < side.size() && !is_gap(side[i])) {
        words.push_back(symbols[side[i] - kFirstWord]);
      } else if (begin < words.size()) {
        sets.push_back(index.find({&words[begin], words.size() - begin}, buffers_[sets.size()]));
        begin = words.size();
      }
    }
  }

  std::vector<Sentences> sets;
  std::vector<Symbol> words;

 private:
  std::vector<uint32_t> buffers_[kMaxGaps + 1];
};

Cooccurrence::Cooccurrence(std::shared_ptr<const Corpus> corpus, const Vocabulary& words,
                           const Interrupt& interrupt)
    : corpus_(std::move(corpus)),
      sources_(corpus_->source, interrupt),
      targets_(corpus_->target, interrupt),
      fisher_(corpus_->sentence_count()) {
  add_symbols(words, corpus_->words, symbols_);
}

std::vector<float> Cooccurrence::of(const TableChunk& chunk) const {
  const size_t pairs = corpus_->sentence_count(), bit_words = sources_.bit_words();
  std::vector<float> rows;
  Side side;
  std::vector<Symbol> source;
  std::vector<uint32_t> with_source, buffer;
  std::vector<uint64_t> source_bits(bit_words);
  float chance = 0, rarest = 0;  // of the source's words
  chunk.for_each([&](const Rule& rule) {
    if (rule.source != source) {
      side.read(source = rule.source, symbols_, sources_);
      for (uint32_t sentence : with_source) source_bits[sentence / 64] = 0;
      with_source.resize(side.sets.empty() ? pairs : 0);
      std::iota(with_source.begin(), with_source.end(), 0);
      std::sort(side.sets.begin(), side.sets.end(), is_shorter);
      if (!side.sets.empty()) {
        for_each_common(side.sets, [&](uint32_t sentence) { with_source.push_back(sentence); });
      }
      for (uint32_t each : with_source) source_bits[each / 64] |= uint64_t{1} << each % 64;
      chance = 0, rarest = pairs;
      for (const Symbol& word : side.words) {
        const float count = sources_.find({&word, 1}, buffer).list.size();
        chance += std::log(std::max(count, 0.5f) / pairs);
        rarest = std::min(rarest, count);
      }
    }
    side.read(rule.target, symbols_, targets_);
    const size_t with_target = side.sets.empty() ? pairs : count_common(side.sets, bit_words);
    side.sets.push_back({with_source, source_bits.data()});
    const size_t joint = count_common(side.sets, bit_words);
    const float significance = fisher_.significance(with_source.size(), with_target, joint);
    rows.insert(rows.end(), {float(with_source.size()), float(with_target), float(joint),
                             significance, chance, rarest});
  });
  return rows;
}

}  // namespace moses_ff

// Collapsed Gibbs sampling of word links (Östling and Tiedemann 2016), in both directions at once.
//
// A pair's own links are taken out of the counts, drawn again word by word, and put back. Word j
// picks word i of the other side with a weight of
//
//   p(word j | word i) · p(jump to i) · p(jump on from i) · p(fertility of i + 1) / p(fertility)
//
// and more if i has picked j in the other direction.
#pragma once

#include "link_counts.h"

namespace moses_ff {

// Early sweeps leave out the factors that would trap a chain near its random start.
enum class Stage { kWords, kJumps, kFertility };

struct LinkPriors {
  // The weight of picking no word rises from the first to the second with a word's frequency, since
  // it is function words that go untranslated.
  float rare_null, frequent_null;
  float agreement;  // the factor for a link that the other direction has
  float copy;       // a count that every word has with itself
};

class LinkSampler {
 public:
  // `vocabulary_sizes` are those of the two languages.
  LinkSampler(LinkCounts& counts, LinkPriors priors, std::array<int, 2> vocabulary_sizes,
              Stage stage, uint64_t seed)
      : counts_(counts), priors_(priors), stage_(stage), random_(seed) {
    for (int side = 0; side < 2; ++side) {
      unseen_mass_[side] = kWordPrior * vocabulary_sizes[side];
      half_frequent_[side] = kFrequentShare * (counts.totals[!side].count() + 1);
      const auto& jumps = counts.jumps[side];
      const double total = std::accumulate(jumps.begin(), jumps.end(), kJumpPrior * jumps.size());
      for (int i = 0; i < LinkCounts::kJumps; ++i) {
        jumps_[side][i] = (jumps[i] + kJumpPrior) / total;
      }
      std::reverse_copy(jumps_[side], std::end(jumps_[side]), reversed_jumps_[side]);
      const LinkCounts::Fertilities& times = counts.totals[side].times;
      const double words = std::accumulate(times.begin(), times.end(), double(times.size()));
      for (size_t i = 0; i < times.size(); ++i) {
        fertility_priors_[side][i] = kFertilityPrior * (times[i] + 1) / words;
      }
    }
  }

  // The pair must not be in the counts. Each word's probabilities are added to `posteriors`, if
  // given: for the source and then the target words, a row over the other side and then no word.
  void resample(const LinkedPair& pair, int rounds, float* posteriors) {
    look_up(pair);
    for (int round = 0; round < rounds; ++round) {
      resample_side(pair, 0, posteriors);
      resample_side(pair, 1, posteriors ? posteriors + pair.length(0) * (pair.length(1) + 1) : 0);
    }
  }

 private:
  static constexpr float kWordPrior = 0.001;
  static constexpr float kFrequentShare = 0.01;  // of the text, at which the weight is halfway
  static constexpr double kJumpPrior = 0.5;
  static constexpr double kFertilityPrior = 4;  // a count, shared out as in the whole corpus

  // Fills translations_ with p(word | picked word), in the layout of the posteriors.
  void look_up(const LinkedPair& pair) {
    const int sources = pair.length(0), targets = pair.length(1);
    float scales[2][kMaxAlignedLength];
    for (int side = 0; side < 2; ++side) {
      const int row = pair.length(!side) + 1;
      translations_[side].resize(pair.length(side) * row);
      for (int i = 0; i < pair.length(!side); ++i) {
        scales[side][i] = 1 / (word(pair, !side, i, side).picked + unseen_mass_[side]);
      }
      const float scale = 1 / (counts_.totals[side].unlinked + unseen_mass_[side]);
      for (int j = 0; j < pair.length(side); ++j) {
        const float frequency = word(pair, side, j, !side).count() / half_frequent_[side];
        const float null = priors_.frequent_null + (priors_.rare_null - priors_.frequent_null) /
                                                       (1 + frequency * frequency);
        translations_[side][j * row + row - 1] =
            null * (word(pair, side, j, side).unlinked + kWordPrior) * scale;
      }
    }
    keys_.clear();
    for (const int32_t source : pair.words[0]) {
      for (const int32_t target : pair.words[1]) {
        counts_.pairs.prefetch(keys_.emplace_back(LinkCounts::key(source, target)));
      }
    }
    for (int i = 0; i < sources; ++i) {
      for (int j = 0; j < targets; ++j) {
        const std::array<int32_t, 2> found = counts_.pairs.find(keys_[i * targets + j]);
        const float prior = pair.words[0][i] == pair.words[1][j] ? priors_.copy : kWordPrior;
        translations_[0][i * (targets + 1) + j] = (found[0] + prior) * scales[0][j];
        translations_[1][j * (sources + 1) + i] = (found[1] + prior) * scales[1][i];
      }
    }
  }

  void resample_side(const LinkedPair& pair, int side, float* posteriors) {
    const int length = pair.length(side), others = pair.length(!side);
    uint8_t* picks = pair.picks[side];
    int next[kMaxAlignedLength], fertility[kMaxAlignedLength];
    float growth[kMaxAlignedLength], weights[kMaxAlignedLength + 1];
    std::fill_n(fertility, others, 0);
    for (int j = length, later = others; j-- > 0;) {
      next[j] = later;
      if (picks[j] != kNoPick) ++fertility[later = picks[j]];
    }
    const auto update = [&](int i, int change) {
      if (i == kNoPick) return;
      growth[i] = growth_of(word(pair, !side, i, side), side, fertility[i] += change);
    };
    for (int i = 0; i < others; ++i) update(i, 0);

    for (int j = 0, previous = -1; j < length; ++j) {
      update(picks[j], -1);
      const float* translation = &translations_[side][j * (others + 1)];
      std::copy_n(translation, others + 1, weights);
      if (stage_ != Stage::kWords) {
        const float* to = jumps_[side] + LinkCounts::kNoJump - previous;
        const float* on = reversed_jumps_[side] + LinkCounts::kNoJump - next[j];
        const uint8_t* back = pair.picks[!side];
        for (int i = 0; i < others; ++i) {
          weights[i] *= to[i] * on[i] * growth[i] * (back[i] == j ? priors_.agreement : 1.0f);
        }
        weights[others] *= to[next[j]];
      }
      const int pick = draw(weights, others + 1, posteriors ? posteriors + j * (others + 1) : 0);
      update(picks[j] = pick == others ? kNoPick : previous = pick, 1);
    }
  }

  // How much likelier the word is with one more link.
  float growth_of(const LinkCounts::Word& word, int side, int fertility) const {
    if (stage_ != Stage::kFertility) return 1;
    const int now = std::min(fertility, LinkCounts::kFertilities - 2);
    const float* prior = fertility_priors_[side];
    return (word.times[now + 1] + prior[now + 1]) / (word.times[now] + prior[now]);
  }

  int draw(const float* weights, int count, float* posteriors) {
    float sums[kMaxAlignedLength + 1], total = 0;
    for (int i = 0; i < count; ++i) sums[i] = total += weights[i];
    for (int i = 0; posteriors && i < count; ++i) posteriors[i] += weights[i] / total;
    const float point = (finish_hash(mix(kHashSeed, ++random_)) >> 40) * 0x1p-24f * total;
    int drawn = 0;
    for (int i = 0; i + 1 < count; ++i) drawn += sums[i] <= point;
    return drawn;
  }

  const LinkCounts::Word& word(const LinkedPair& pair, int side, int at, int direction) const {
    return counts_.words[pair.words[side][at]][direction];
  }

  const LinkCounts& counts_;
  LinkPriors priors_;
  Stage stage_;
  uint64_t random_;
  float unseen_mass_[2], half_frequent_[2];
  float jumps_[2][LinkCounts::kJumps], reversed_jumps_[2][LinkCounts::kJumps];
  float fertility_priors_[2][LinkCounts::kFertilities];
  std::vector<float> translations_[2];
  std::vector<uint64_t> keys_;
};

}  // namespace moses_ff

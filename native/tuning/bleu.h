// Corpus BLEU from sufficient statistics, with sacreBLEU's default smoothing.
#pragma once

#include <array>
#include <cmath>

namespace moses_ff {

constexpr int kBleuOrder = 4;

template <class Count>
struct BleuCounts {
  Count length = 0;
  Count reference_length = 0;
  std::array<Count, kBleuOrder> matches{};
  std::array<Count, kBleuOrder> ngrams{};

  template <class Other>
  void add(const BleuCounts<Other>& other, Count factor = 1) {
    length += factor * other.length;
    reference_length += factor * other.reference_length;
    for (int n = 0; n < kBleuOrder; ++n) {
      matches[n] += factor * other.matches[n];
      ngrams[n] += factor * other.ngrams[n];
    }
  }

  // From 0 to 100.
  double bleu() const {
    if (matches[0] == 0 || ngrams[kBleuOrder - 1] == 0) return 0;
    double precisions = 1;
    double smoothed_match = 1;
    for (int n = 0; n < kBleuOrder; ++n) {
      precisions *= (matches[n] > 0 ? matches[n] : smoothed_match /= 2) / ngrams[n];
    }
    const double brevity =
        length < reference_length ? std::exp(1 - double(reference_length) / length) : 1;
    static_assert(kBleuOrder == 4, "two square roots make the geometric mean");
    return 100 * brevity * std::sqrt(std::sqrt(precisions));
  }
};

using BleuStatistics = BleuCounts<int>;

}  // namespace moses_ff

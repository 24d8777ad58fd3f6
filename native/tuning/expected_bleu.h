// The BLEU of expected counts (Rosti et al. 2011), which is smooth in the weights.
//
// Each candidate c has the probability p(c) ∝ exp(w · f(c)) among those of its sentence. With the
// gain g(c) = (d BLEU / d counts) · counts(c), the gradient is Σ p(c) (g(c) - E[g]) f(c).
#pragma once

#include "pool.h"

namespace moses_ff {

class ExpectedBleu {
 public:
  ExpectedBleu(const Pool& pool, const Weights& weights) : gradient(weights.size()) {
    std::vector<std::vector<Likely>> likely;
    std::vector<float> scores;
    for (const Candidates& candidates : pool.sentences()) {
      candidates.score(weights, scores);
      for (const Likely& each : likely.emplace_back(likely_ones(scores))) {
        counts_.add(candidates.statistics(each.candidate), each.probability);
      }
    }
    differentiate();
    for (size_t i = 0; i < likely.size(); ++i) add_gradient(pool.sentences()[i], likely[i]);
  }

  double value;
  Weights gradient;

 private:
  static constexpr float kNegligible = 10;  // so far below the best score
  static constexpr double kPriorCount = 0.1;
  // The brevity penalty's corner is rounded over about this share of the length. A test set's
  // length differs as much, so weights at the very corner would be a bad bet.
  static constexpr double kRounding = 0.005;

  struct Likely {
    uint32_t candidate;
    float probability;
  };

  static std::vector<Likely> likely_ones(const std::vector<float>& scores) {
    std::vector<Likely> likely;
    const float best = scores[index_of_best(scores)];
    float total = 0;
    for (uint32_t i = 0; i < scores.size(); ++i) {
      if (scores[i] < best - kNegligible) continue;
      total += likely.emplace_back(Likely{i, std::exp(scores[i] - best)}).probability;
    }
    for (Likely& each : likely) each.probability /= total;
    return likely;
  }

  void differentiate() {
    const double length = counts_.length + kPriorCount;
    const double shortfall = (counts_.reference_length / length - 1) / kRounding;
    const double penalty = std::max(shortfall, 0.0) + std::log1p(std::exp(-std::abs(shortfall)));
    double log_bleu = -kRounding * penalty;
    for (int n = 0; n < kBleuOrder; ++n) {
      counts_.matches[n] += kPriorCount;
      counts_.ngrams[n] += 1;
      log_bleu += std::log(counts_.matches[n] / counts_.ngrams[n]) / kBleuOrder;
    }
    value = 100 * std::exp(log_bleu);
    slopes_.reference_length = -value / (1 + std::exp(-shortfall)) / length;
    slopes_.length = -slopes_.reference_length * counts_.reference_length / length;
    for (int n = 0; n < kBleuOrder; ++n) {
      slopes_.matches[n] = value / kBleuOrder / counts_.matches[n];
      slopes_.ngrams[n] = -value / kBleuOrder / counts_.ngrams[n];
    }
  }

  double gain(const BleuStatistics& own) const {
    double sum = slopes_.length * own.length + slopes_.reference_length * own.reference_length;
    for (int n = 0; n < kBleuOrder; ++n) {
      sum += slopes_.matches[n] * own.matches[n] + slopes_.ngrams[n] * own.ngrams[n];
    }
    return sum;
  }

  void add_gradient(const Candidates& candidates, const std::vector<Likely>& likely) {
    factors_.clear();
    double expected = 0;
    for (const Likely& each : likely) {
      expected +=
          each.probability * factors_.emplace_back(gain(candidates.statistics(each.candidate)));
    }
    for (size_t i = 0; i < likely.size(); ++i) {
      factors_[i] = likely[i].probability * (factors_[i] - expected);
    }
    for (size_t feature = 0; feature < gradient.size(); ++feature) {
      const std::vector<float>& column = candidates.column(feature);
      double sum = 0;
      for (size_t i = 0; i < likely.size(); ++i) sum += factors_[i] * column[likely[i].candidate];
      gradient[feature] += sum;
    }
  }

  BleuCounts<double> counts_, slopes_;
  std::vector<double> factors_;
};

}  // namespace moses_ff

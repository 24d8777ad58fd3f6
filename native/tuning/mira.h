// k-best MIRA (Cherry and Foster, 2012): margin updates from a feared translation to a hoped one.
#pragma once

#include "pool.h"

namespace moses_ff {

class Mira {
 public:
  Mira(Weights start, std::vector<bool> tuneable, double max_update, double decay)
      : weights_(std::move(start)),
        sum_(weights_.size()),
        tuneable_(std::move(tuneable)),
        max_update_(max_update),
        decay_(decay) {
    if (tuneable_.size() != weights_.size()) throw std::invalid_argument("wrong number of flags");
    background_.length = background_.reference_length = 1;
    background_.matches.fill(1);
    background_.ngrams.fill(1);
  }

  // Visits the sentences in `order`, and returns the mean of the weights over all visits so far.
  Weights epoch(const Pool& pool, const std::vector<size_t>& order) {
    for (const size_t sentence : order) {
      visit(pool.sentences().at(sentence));
      for (size_t j = 0; j < sum_.size(); ++j) sum_[j] += weights_[j];
      ++visits_;
    }
    Weights mean = weights_;
    for (size_t j = 0; j < mean.size(); ++j) {
      if (tuneable_[j] && visits_) mean[j] = sum_[j] / visits_;
    }
    return mean;
  }

 private:
  // BLEU amid recent translations, scaled to about the number of words gained.
  double gain(const BleuStatistics& statistics) const {
    BleuCounts<double> document = background_;
    document.add(statistics);
    return document.bleu() / 100 * document.reference_length;
  }

  void visit(const Candidates& candidates) {
    candidates.score(weights_, scores_);
    gains_.resize(candidates.size());
    size_t hope = 0, fear = 0;
    for (size_t i = 0; i < candidates.size(); ++i) {
      gains_[i] = gain(candidates.statistics(i));
      if (scores_[i] + gains_[i] > scores_[hope] + gains_[hope]) hope = i;
      if (scores_[i] - gains_[i] > scores_[fear] - gains_[fear]) fear = i;
    }
    const double loss = gains_[hope] - gains_[fear] - (scores_[hope] - scores_[fear]);
    const auto difference = [&](size_t j) -> double {
      return tuneable_[j] ? candidates.column(j)[hope] - candidates.column(j)[fear] : 0;
    };
    double squared_norm = 0;
    for (size_t j = 0; j < weights_.size(); ++j) squared_norm += difference(j) * difference(j);
    if (loss > 0 && squared_norm > 0) {
      const double rate = std::min(max_update_, loss / squared_norm);
      for (size_t j = 0; j < weights_.size(); ++j) weights_[j] += rate * difference(j);
    }
    BleuCounts<double> decayed;
    decayed.add(background_, decay_);
    decayed.add(candidates.statistics(hope));
    background_ = decayed;
  }

  Weights weights_, sum_;
  size_t visits_ = 0;
  std::vector<bool> tuneable_;
  double max_update_, decay_;
  BleuCounts<double> background_;
  std::vector<float> scores_;
  std::vector<double> gains_;
};

}  // namespace moses_ff

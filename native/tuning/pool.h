// The translations of a dev set that decoding has found so far, as features and BLEU statistics.
#pragma once

#include <memory>
#include <stdexcept>
#include <unordered_set>

#include "references.h"

namespace moses_ff {

using Weights = std::vector<double>;

// The translations of one sentence. Only differences between them matter, so features are stored
// relative to the first, which keeps single precision enough for long sentences.
class Candidates {
 public:
  Candidates(const std::vector<std::string>& references, size_t width)
      : references_(std::make_shared<References>(references)), columns_(width) {}

  // Returns the translation's statistics, and keeps it unless it is here with the same features.
  BleuStatistics add(std::string_view text, const float* features) {
    const size_t width = columns_.size();
    const BleuStatistics statistics = references_->statistics(text);
    const Bytes feature_bytes(reinterpret_cast<const char*>(features), width * sizeof(float));
    const uint64_t text_hash = finish_hash(hash_bytes(Bytes(text.data(), text.size())));
    if (seen_.insert(mix(text_hash, hash_bytes(feature_bytes))).second) {
      if (origin_.empty()) origin_.assign(features, features + width);
      for (size_t j = 0; j < width; ++j) columns_[j].push_back(features[j] - origin_[j]);
      statistics_.push_back(statistics);
    }
    return statistics;
  }

  size_t size() const { return statistics_.size(); }
  const std::vector<float>& column(size_t feature) const { return columns_[feature]; }
  const BleuStatistics& statistics(size_t candidate) const { return statistics_[candidate]; }

  void score(const Weights& weights, std::vector<float>& scores) const {
    if (weights.size() != columns_.size()) throw std::invalid_argument("wrong number of weights");
    if (!size()) throw std::invalid_argument("a sentence has no translation");
    scores.assign(size(), 0);
    for (size_t j = 0; j < columns_.size(); ++j) {
      const float weight = weights[j];
      if (weight == 0) continue;
      for (size_t i = 0; i < scores.size(); ++i) scores[i] += weight * columns_[j][i];
    }
  }

 private:
  std::shared_ptr<const References> references_;
  std::vector<float> origin_;
  std::vector<std::vector<float>> columns_;
  std::vector<BleuStatistics> statistics_;
  std::unordered_set<uint64_t> seen_;
};

inline size_t index_of_best(const std::vector<float>& scores) {
  return std::max_element(scores.begin(), scores.end()) - scores.begin();
}

class Pool {
 public:
  // `references` has the references of each sentence; `width` is the number of features.
  Pool(const std::vector<std::vector<std::string>>& references, size_t width)
      : width_(width), latest_(references.size()) {
    for (const auto& texts : references) {
      if (texts.empty()) throw std::invalid_argument("a sentence has no reference");
      sentences_.emplace_back(texts, width);
    }
  }

  // Adds an n-best list, best first. `features` has a row for each text.
  void add(size_t sentence, const std::vector<std::string>& texts,
           const std::vector<float>& features) {
    if (features.size() != texts.size() * width_) {
      throw std::invalid_argument("wrong number of features");
    }
    for (size_t i = 0; i < texts.size(); ++i) {
      const BleuStatistics statistics =
          sentences_.at(sentence).add(texts[i], &features[i * width_]);
      if (i == 0) latest_[sentence] = statistics;
    }
  }

  const std::vector<Candidates>& sentences() const { return sentences_; }

  size_t size() const {
    size_t total = 0;
    for (const Candidates& candidates : sentences_) total += candidates.size();
    return total;
  }

  // Of the first translation in each sentence's latest list.
  double decoded_bleu() const {
    BleuStatistics total;
    for (const BleuStatistics& statistics : latest_) total.add(statistics);
    return total.bleu();
  }

  // Of the translations that `weights` prefer.
  double bleu(const Weights& weights) const {
    BleuStatistics total;
    std::vector<float> scores;
    for (const Candidates& candidates : sentences_) {
      candidates.score(weights, scores);
      total.add(candidates.statistics(index_of_best(scores)));
    }
    return total.bleu();
  }

  // Of the features within each sentence, row by row.
  std::vector<double> covariance() const {
    std::vector<double> result(width_ * width_);
    const double total = size();
    for (const Candidates& candidates : sentences_) {
      for (size_t j = 0; j < width_; ++j) {
        for (size_t k = 0; k <= j; ++k) {
          result[j * width_ + k] += comoment(candidates.column(j), candidates.column(k)) / total;
          result[k * width_ + j] = result[j * width_ + k];
        }
      }
    }
    return result;
  }

 private:
  static double comoment(const std::vector<float>& a, const std::vector<float>& b) {
    double sum_a = 0, sum_b = 0, products = 0;
    for (size_t i = 0; i < a.size(); ++i) {
      sum_a += a[i];
      sum_b += b[i];
      products += double(a[i]) * b[i];
    }
    return products - sum_a * sum_b / a.size();
  }

  size_t width_;
  std::vector<Candidates> sentences_;
  std::vector<BleuStatistics> latest_;
};

}  // namespace moses_ff

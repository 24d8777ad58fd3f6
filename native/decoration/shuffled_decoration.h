// A control: each rule gets the vectors of a random rule of the same shape.
//
// A first pass over the table draws a sample of each shape. After deal(), a second hands it out.
// Hashes make both choices, so they depend on neither the threads nor the table's order.
#pragma once

#include <map>
#include <mutex>

#include "decoration.h"

namespace moses_ff {

class ShuffledDecoration : public Decoration {
 public:
  ShuffledDecoration(std::shared_ptr<const Decoration> original, uint64_t seed)
      : original_(std::move(original)), seed_(finish_hash(seed)) {}

  const std::string& model_id() const override { return original_->model_id(); }
  const Vocabulary& words() const override { return original_->words(); }
  std::unique_ptr<Batch> start_batch() const override { return std::make_unique<Rules>(*this); }

  void deal() {
    for (auto& [shape, sample] : samples_) {
      for (auto& [hash, vectors] : sample) decks_[shape].push_back(std::move(vectors));
    }
    samples_.clear();
  }

 private:
  static constexpr size_t kSampleSize = 100'000;

  using Shape = std::pair<size_t, size_t>;  // gaps and bytes

  class Rules : public Batch {
   public:
    explicit Rules(const ShuffledDecoration& owner)
        : owner_(owner), original_(owner.original_->start_batch()) {}

    void add(const Rule& rule, const std::vector<Symbol>& symbols) override {
      original_->add(rule, symbols);
      const uint64_t key = rule_key(rule, symbols);
      rules_.emplace_back(mix(key, owner_.seed_), rule.gaps());
    }

    std::vector<Result> finish() override {
      std::vector<Result> results = original_->finish();
      const std::lock_guard<std::mutex> lock(owner_.mutex_);
      for (size_t i = 0; i < results.size(); ++i) {
        Bytes& vectors = results[i].vectors;
        if (vectors.size)
          vectors = owner_.draw({rules_[i].second, vectors.size}, rules_[i].first, vectors);
      }
      return results;
    }

   private:
    const ShuffledDecoration& owner_;
    std::unique_ptr<Batch> original_;
    std::vector<std::pair<uint64_t, size_t>> rules_;  // each one's hash and gaps
  };

  Bytes draw(Shape shape, uint64_t hash, Bytes own) const {
    if (const auto deck = decks_.find(shape); deck != decks_.end()) {
      return deck->second[finish_hash(hash) % deck->second.size()];
    }
    std::map<uint64_t, std::string>& sample = samples_[shape];
    if (sample.size() < kSampleSize || hash < sample.rbegin()->first)
      sample.emplace(hash, own.str());
    if (sample.size() > kSampleSize) sample.erase(std::prev(sample.end()));
    return own;
  }

  std::shared_ptr<const Decoration> original_;
  uint64_t seed_;
  mutable std::mutex mutex_;
  mutable std::map<Shape, std::map<uint64_t, std::string>> samples_;  // those with the least hashes
  std::map<Shape, std::vector<std::string>> decks_;
};

}  // namespace moses_ff

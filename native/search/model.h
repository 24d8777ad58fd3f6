#pragma once

#include "../features/grammar.h"

namespace moses_ff {

// All that is loaded for decoding. Weights and search settings belong to a Decoder, so that many
// decoders can share one model.
class Model {
 public:
  struct Slot {
    std::shared_ptr<Feature> feature;
    size_t size;
    size_t first_score;   // in the vector of all scores
    size_t state_offset;  // in a hypothesis's state
    bool uses_isolation;
  };

  Model(std::vector<Grammar::Table> tables, const std::vector<std::shared_ptr<Feature>>& features)
      : grammar_(std::move(tables)) {
    for (const std::shared_ptr<Feature>& feature : features) {
      feature->load(grammar_);
      slots_.push_back(
          {feature, feature->size(), score_count_, state_size_, feature->uses_isolation()});
      score_count_ += feature->size();
      state_size_ += feature->state_size();
    }
  }

  const Grammar& grammar() const { return grammar_; }
  const std::vector<Slot>& slots() const { return slots_; }
  size_t score_count() const { return score_count_; }
  size_t state_size() const { return state_size_; }

  // Adds to the vector of all scores.
  void evaluate_in_isolation(const RuleView& rule, float* scores) const {
    for (const Slot& slot : slots_) {
      if (slot.uses_isolation) slot.feature->evaluate_in_isolation(rule, scores + slot.first_score);
    }
  }

 private:
  Grammar grammar_;
  std::vector<Slot> slots_;
  size_t score_count_ = 0;
  size_t state_size_ = 0;
};

}  // namespace moses_ff

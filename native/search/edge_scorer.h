// Runs a model's features over the edges of one sentence.
#pragma once

#include "hypergraph.h"

namespace moses_ff {

class EdgeScorer {
 public:
  EdgeScorer(const Model& model, RuleStore& rules, const std::vector<float>& weights,
             const Input& input)
      : model_(model), rules_(rules), weights_(weights), scratch_(model.score_count()) {
    for (size_t i = 0; i < model.slots().size(); ++i) {
      const Model::Slot& slot = model.slots()[i];
      scorers_.push_back(slot.feature->initialize_for_input(input));
      const Active active{scorers_.back().get(), i, slot.first_score, slot.size, slot.state_offset};
      if (slot.feature->uses_source_context()) with_context_.push_back(active);
      if (slot.feature->state_size()) stateful_.push_back(active);
    }
  }

  size_t state_size() const { return model_.state_size(); }

  // The weighted score of the edge's rule over its cube's spans, whatever fills them.
  float rule_score(Edge& edge) {
    edge.rule = &rules_.ready(edge.ranked());
    float score = edge.ranked().isolated_score;
    for (const Active& feature : with_context_) {
      add_source_context(feature, edge, scratch_.data());
      score += take_weighted(feature);
    }
    return score;
  }

  // Sets the edge's score, writes the state that it reaches, and returns the state's hash.
  uint64_t complete(Edge& edge, float rule_score, char* state) {
    edge.score = rule_score;
    for (size_t gap = 0; gap < edge.cube->gap_count; ++gap) {
      edge.score += edge.cube->gaps[gap]->scores[edge.hypotheses[gap]];
    }
    uint64_t hash = kHashSeed + edge.rule->view.label;
    for (const Active& feature : stateful_) {
      hash = mix(hash, add_when_applied(feature, edge, state, scratch_.data()));
      edge.score += take_weighted(feature);
    }
    return hash;
  }

  std::vector<float> isolated_scores(const Edge& edge) const {
    std::vector<float> scores(model_.score_count());
    model_.evaluate_in_isolation(edge.rule->view, scores.data());
    return scores;
  }

  // Search keeps one number an edge. This recomputes its unweighted scores for output.
  std::vector<float> breakdown(const Edge& edge) {
    std::vector<float> scores = isolated_scores(edge);
    std::vector<uint64_t> state(state_size() / sizeof(uint64_t));
    for (const Active& feature : with_context_) add_source_context(feature, edge, scores.data());
    for (const Active& feature : stateful_) {
      add_when_applied(feature, edge, reinterpret_cast<char*>(state.data()), scores.data());
    }
    return scores;
  }

 private:
  struct Active {
    SentenceScorer* scorer;
    size_t index, first_score, size, state_offset;
  };

  static AppliedRule application(const Active& feature, const Edge& edge) {
    const Cube& cube = *edge.cube;
    return {edge.rule->prepared[feature.index], cube.span, cube.gap_spans, cube.gap_count};
  }

  static void add_source_context(const Active& feature, const Edge& edge, float* scores) {
    const AppliedRule applied = application(feature, edge);
    if (!applied.prepared) return;
    feature.scorer->evaluate_with_source_context(applied, scores + feature.first_score);
  }

  uint64_t add_when_applied(const Active& feature, const Edge& edge, char* state,
                            float* scores) const {
    const void* gap_states[kMaxGaps];
    for (size_t gap = 0; gap < edge.cube->gap_count; ++gap) {
      gap_states[gap] =
          edge.cube->gaps[gap]->states + edge.hypotheses[gap] * state_size() + feature.state_offset;
    }
    return feature.scorer->evaluate_when_applied(application(feature, edge), gap_states,
                                                 state + feature.state_offset,
                                                 scores + feature.first_score);
  }

  // Leaves the scratch scores at zero again.
  float take_weighted(const Active& feature) {
    float score = 0;
    for (size_t i = feature.first_score; i < feature.first_score + feature.size; ++i) {
      score += weights_[i] * std::exchange(scratch_[i], 0.0f);
    }
    return score;
  }

  const Model& model_;
  RuleStore& rules_;
  const std::vector<float>& weights_;
  std::vector<std::unique_ptr<SentenceScorer>> scorers_;
  std::vector<Active> with_context_, stateful_;
  std::vector<float> scratch_;
};

}  // namespace moses_ff

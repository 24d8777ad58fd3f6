// Runs semantic/semantic_scorer.h in our decoder.
#pragma once

#include "../search/grammar.h"
#include "../semantic/semantic_scorer.h"

namespace moses_ff {

class SemanticNonterminal : public Feature {
 public:
  explicit SemanticNonterminal(const SemanticOptions& options) : scorer_(options) {}

  bool uses_source_context() const override { return true; }

  void load(const Grammar& grammar) override {
    bool decorated = false;
    for (const Grammar::Table& table : grammar.tables()) {
      if (table.rules->model_id().empty()) continue;
      scorer_.require_model(table.rules->model_id());
      decorated = true;
    }
    SemanticScorer::require_vectors(decorated);
  }

  const void* prepare(const RuleView& rule, Arena& arena) const override {
    if (!rule.vectors.size) return nullptr;
    float* unpacked = arena.allocate<float>(scorer_.unpacked_size(rule.gaps));
    scorer_.unpack(rule.vectors, rule.gaps, unpacked);
    return unpacked;
  }

  std::unique_ptr<SentenceScorer> initialize_for_input(
      const std::vector<std::string>& words) const override {
    return std::make_unique<Sentence>(scorer_, words);
  }

 private:
  class Sentence : public SentenceScorer {
   public:
    Sentence(const SemanticScorer& scorer, const std::vector<std::string>& words)
        : scorer_(scorer), spans_(scorer.start_sentence(words)) {}

    void evaluate_with_source_context(const Application& applied, float* scores) override {
      const float* vectors = static_cast<const float*>(applied.prepared);
      if (!vectors) {
        scores[0] += scorer_.without_vectors(applied.rule.source.size(), applied.rule.gaps);
        return;
      }
      for (size_t gap = 0; gap < applied.rule.gaps; ++gap) {
        const Span span = applied.gaps[gap];
        scores[0] += scorer_.similarity(vectors, gap, spans_.encode(span.begin, span.end));
      }
    }

   private:
    const SemanticScorer& scorer_;
    SpanEncoder spans_;
  };

  SemanticScorer scorer_;
};

}  // namespace moses_ff

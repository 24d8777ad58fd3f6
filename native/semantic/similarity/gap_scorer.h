// The published features that depend on source spans alone: one similarity for each gap.
#pragma once

#include "gap_comparison.h"

namespace moses_ff {

class GapScorer : public Scorer {
 public:
  void prepare(const RuleToScore& rule, std::string& prepared) const override {
    if (rule.vectors.size || rule.joins_glue()) comparison_.prepare(rule, prepared);
  }

  std::unique_ptr<SentenceScorer> initialize_for_input(const Input& input) const override {
    return std::unique_ptr<SentenceScorer>(new Fillers(*this, input.words));
  }

 protected:
  // Writes a span's vector into padded zeros.
  typedef std::function<void(Span, float*)> Describe;

  GapScorer(const ModelFile& file, const GapComparison& comparison)
      : Scorer(file), comparison_(comparison) {}

  virtual Describe describer(const std::vector<std::string>& words) const = 0;

 private:
  class Fillers : public SentenceScorer {
   public:
    Fillers(const GapScorer& scorer, const std::vector<std::string>& words)
        : comparison_(scorer.comparison_),
          describe_(scorer.describer(words)),
          spans_(words.size(), comparison_.dimension(), comparison_.needs_units()) {}

    void evaluate_with_source_context(const AppliedRule& rule, float* scores) override {
      scores[0] += comparison_.score(rule.prepared, [&](size_t gap) {
        return spans_.find(rule.gaps[gap], [&](float* out) { describe_(rule.gaps[gap], out); });
      });
    }

   private:
    const GapComparison& comparison_;
    Describe describe_;
    SpanVectors spans_;
  };

  GapComparison comparison_;
};

}  // namespace moses_ff

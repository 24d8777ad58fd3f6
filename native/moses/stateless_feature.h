// Runs a scorer that has no state, in Moses' chart and phrase-based searches.
#pragma once

#include "moses/ChartCellLabel.h"
#include "moses/Hypothesis.h"
#include "moses/StackVec.h"
#include "scorer_feature.h"

namespace Moses {

class StatelessScorerFeature : public ScorerFeature<StatelessFeatureFunction, SentenceRules> {
 public:
  using ScorerFeature::ScorerFeature;

  // The chart decoder offers every rule here, but tries few. Unless it sorts them by these scores,
  // they can wait until then.
  void EvaluateWithSourceContext(const InputType&, const InputPath& path, const TargetPhrase& rule,
                                 const StackVec* gaps, ScoreComponentCollection& scores,
                                 ScoreComponentCollection*) const override {
    if (gaps && !sorts_rules()) return;
    add_scores(scores, [&](SentenceRules& sentence, float* values) {
      const auto range_of = [&](size_t gap) { return (*gaps)[gap]->GetCoverage(); };
      const Range& range = path.GetWordsRange();
      evaluate(sentence,
               gaps ? sentence.applied(rule, range, gaps->size(), range_of)
                    : sentence.applied(rule, range),
               values);
    });
  }

  void EvaluateWhenApplied(const ChartHypothesis& hypothesis,
                           ScoreComponentCollection* scores) const override {
    if (sorts_rules()) return;
    add_scores(*scores, [&](SentenceRules& sentence, float* values) {
      evaluate(sentence, sentence.applied(hypothesis), values);
    });
  }

  // A phrase is swapped with each run of words before it that is not yet translated.
  void EvaluateWhenApplied(const Hypothesis& hypothesis,
                           ScoreComponentCollection* scores) const override {
    const Bitmap& covered = hypothesis.GetWordsBitmap();
    const Range& phrase = hypothesis.GetCurrSourceWordsRange();
    if (covered.GetFirstGapPos() > phrase.GetStartPos()) return;
    add_scores(*scores, [&](SentenceRules& sentence, float* values) {
      for (size_t at = covered.GetFirstGapPos(); at < phrase.GetStartPos(); ++at) {
        const size_t first = at;
        while (!covered.GetValue(at)) ++at;
        if (at == first) continue;
        sentence.scorer().evaluate_swap(sentence.span_of(Range(first, at - 1)),
                                        sentence.span_of(phrase), values);
      }
    });
  }

 private:
  static bool sorts_rules() { return StaticData::Instance().RequireSortingAfterSourceContext(); }

  static void evaluate(SentenceRules& sentence, const moses_ff::AppliedRule& rule, float* values) {
    if (rule.prepared) sentence.scorer().evaluate_with_source_context(rule, values);
  }
};

}  // namespace Moses

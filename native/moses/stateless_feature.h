// Runs a scorer that has no state, in Moses' chart and phrase-based searches.
#pragma once

#include "moses/ChartCellLabel.h"
#include "moses/Hypothesis.h"
#include "moses/StackVec.h"
#include "scorer_feature.h"

namespace Moses {

// Many hypotheses of a cell have the same rule over the same spans, and so the same scores.
class RememberingSentence : public SentenceRules {
 public:
  using SentenceRules::SentenceRules;

  void evaluate(const moses_ff::AppliedRule& rule, float* scores) {
    if (rule.prepared) scorer().evaluate_with_source_context(rule, scores);
  }

  void evaluate(const ChartHypothesis& hypothesis, float* scores) {
    const auto key_of = [](const Range& range) {
      return uint64_t(range.GetStartPos()) << 32 | range.GetEndPos();
    };
    uint64_t key = moses_ff::mix(moses_ff::address_key(&hypothesis.GetCurrTargetPhrase()),
                                 key_of(hypothesis.GetCurrSourceRange()));
    for (const ChartHypothesis* child : hypothesis.GetPrevHypos())
      key = moses_ff::mix(key, key_of(child->GetCurrSourceRange()));
    Recent& recent = recent_[key % kRecent];
    if (recent.key != key) {
      recent = Recent{key, {}};
      evaluate(applied(hypothesis), recent.scores);
    }
    std::copy_n(recent.scores, +kMostScores, scores);
  }

 private:
  enum { kRecent = 256 };

  struct Recent {
    uint64_t key;
    float scores[kMostScores];
  } recent_[kRecent] = {};
};

class StatelessScorerFeature : public ScorerFeature<StatelessFeatureFunction, RememberingSentence> {
 public:
  using ScorerFeature::ScorerFeature;

  // The chart decoder offers every rule here, but tries few. Unless it sorts them by these scores,
  // they can wait until then.
  void EvaluateWithSourceContext(const InputType&, const InputPath& path, const TargetPhrase& rule,
                                 const StackVec* gaps, ScoreComponentCollection& scores,
                                 ScoreComponentCollection*) const override {
    if (gaps && !sorts_rules()) return;
    add_scores(scores, [&](RememberingSentence& sentence, float* values) {
      const auto range_of = [&](size_t gap) { return (*gaps)[gap]->GetCoverage(); };
      const Range& range = path.GetWordsRange();
      sentence.evaluate(gaps ? sentence.applied(rule, range, gaps->size(), range_of)
                             : sentence.applied(rule, range),
                        values);
    });
  }

  void EvaluateWhenApplied(const ChartHypothesis& hypothesis,
                           ScoreComponentCollection* scores) const override {
    if (sorts_rules()) return;
    add_scores(*scores, [&](RememberingSentence& sentence, float* values) {
      sentence.evaluate(hypothesis, values);
    });
  }

  // A phrase is swapped with each run of words before it that is not yet translated.
  void EvaluateWhenApplied(const Hypothesis& hypothesis,
                           ScoreComponentCollection* scores) const override {
    const Bitmap& covered = hypothesis.GetWordsBitmap();
    const Range& phrase = hypothesis.GetCurrSourceWordsRange();
    if (covered.GetFirstGapPos() > phrase.GetStartPos()) return;
    add_scores(*scores, [&](RememberingSentence& sentence, float* values) {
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
};

}  // namespace Moses

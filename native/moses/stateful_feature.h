// Runs a scorer that has a state, in Moses' chart and phrase-based searches.
#pragma once

#include "moses/FF/FFState.h"
#include "moses/FF/StatefulFeatureFunction.h"
#include "moses/Hypothesis.h"
#include "scorer_feature.h"

namespace Moses {

// Builds a phrase-based translation as the glue rules would: <s>, each phrase in turn, and </s>.
class GluedSentence : public SentenceRules {
 public:
  GluedSentence(const moses_ff::Scorer& scorer, const InputType& input, const AllOptions& options,
                const std::vector<const PhraseDictionary*>& encoded_tables)
      : SentenceRules(scorer, input, options, encoded_tables),
        scratch_(scorer.state_size() / sizeof(uint64_t)) {
    if (is_syntax(options.search.algo)) return;
    const std::string opening = "<s>", closing = "</s>";
    start_ = glue_rule(scorer, {{opening, -1}});
    join_ = glue_rule(scorer, {{{}, 0}, {{}, 1}});
    end_ = glue_rule(scorer, {{{}, 0}, {closing, -1}});
  }

  uint64_t start(void* state, float* scores) {
    return scorer().evaluate_when_applied({start_.data(), {0, 1}, nullptr, 0}, nullptr, state,
                                          scores);
  }

  // What a phrase scores with nothing before it. Moses prunes and estimates with that.
  void evaluate_alone(const TargetPhrase& phrase, const Range& range, float* scores) {
    scorer().evaluate_when_applied(applied(phrase, range), nullptr, scratch_.data(), scores);
  }

  // Scores the rest. `unwanted` is room for as many scores.
  uint64_t extend(const Hypothesis& hypothesis, const void* before, void* state, float* scores,
                  float* unwanted) {
    const Range& range = hypothesis.GetCurrSourceWordsRange();
    const TargetPhrase& phrase = hypothesis.GetCurrTargetPhrase();
    const void*& alone = states_alone_.insert(moses_ff::address_key(&phrase)).first;
    if (!alone) {
      evaluate_alone(phrase, range, unwanted);
      alone = arena_.copy<uint64_t>(scratch_).begin();
    }
    const moses_ff::Span span = span_of(range), parts[] = {{0, span.begin}, span},
                         all = {0, size() - 1};
    const void* gaps[] = {before, alone};
    const bool is_last = hypothesis.IsSourceCompleted();
    const uint64_t key = scorer().evaluate_when_applied(
        {join_.data(), {0, span.end}, parts, 2}, gaps, is_last ? scratch_.data() : state, scores);
    if (!is_last) return key;
    gaps[0] = scratch_.data();
    return scorer().evaluate_when_applied({end_.data(), {0, size()}, &all, 1}, gaps, state, scores);
  }

 private:
  static std::string glue_rule(const moses_ff::Scorer& scorer,
                               const std::vector<moses_ff::TargetSymbol>& symbols) {
    std::vector<moses_ff::Link> links;
    size_t gaps = 0;
    for (uint8_t i = 0; i < symbols.size(); ++i) {
      links.push_back({i, i});
      gaps += symbols[i].gap >= 0;
    }
    std::string prepared;
    scorer.prepare({moses_ff::kLabelS, symbols.size(), gaps, symbols, links, {}}, prepared);
    return prepared;
  }

  std::string start_, join_, end_;
  std::vector<uint64_t> scratch_;                // a state
  moses_ff::HashMap<const void*> states_alone_;  // by phrase
};

class StatefulScorerFeature : public ScorerFeature<StatefulFeatureFunction, GluedSentence> {
 public:
  using ScorerFeature::ScorerFeature;

  FFState* EvaluateWhenApplied(const ChartHypothesis& hypothesis, int feature,
                               ScoreComponentCollection* scores) const override {
    State* state = new (*scorer_) State;
    add_scores(*scores, [&](GluedSentence& sentence, float* values) {
      const moses_ff::AppliedRule rule = sentence.applied(hypothesis);
      const void* gaps[moses_ff::kMaxGaps];
      for (size_t gap = 0; gap < rule.gap_count; ++gap) {
        gaps[gap] = bytes_of(hypothesis.GetPrevHypo(gap)->GetFFState(feature));
      }
      if (rule.prepared && type_->uses_source_context)
        sentence.scorer().evaluate_with_source_context(rule, values);
      state->key = sentence.scorer().evaluate_when_applied(rule, gaps, state + 1, values);
    });
    return state;
  }

  const FFState* EmptyHypothesisState(const InputType&) const override {
    State* state = new (*scorer_) State;
    float unwanted[GluedSentence::kMostScores] = {};
    state->key = current()->start(state + 1, unwanted);
    return state;
  }

  void EvaluateWithSourceContext(const InputType&, const InputPath& path,
                                 const TargetPhrase& phrase, const StackVec* gaps,
                                 ScoreComponentCollection& scores,
                                 ScoreComponentCollection*) const override {
    if (gaps) return;  // the chart decoder
    add_scores(scores, [&](GluedSentence& sentence, float* values) {
      sentence.evaluate_alone(phrase, path.GetWordsRange(), values);
    });
  }

  FFState* EvaluateWhenApplied(const Hypothesis& hypothesis, const FFState* before,
                               ScoreComponentCollection* scores) const override {
    State* state = new (*scorer_) State;
    add_scores(*scores, [&](GluedSentence& sentence, float* values) {
      float unwanted[GluedSentence::kMostScores] = {};
      state->key = sentence.extend(hypothesis, bytes_of(before), state + 1, values, unwanted);
    });
    return state;
  }

 private:
  // The scorer's own state follows in memory, which spares each hypothesis an allocation.
  struct State : FFState {
    static void* operator new(size_t size, const moses_ff::Scorer& scorer) {
      return ::operator new(size + scorer.state_size());
    }
    static void operator delete(void* state) { ::operator delete(state); }

    size_t hash() const override { return key; }
    bool operator==(const FFState& other) const override { return key == other.hash(); }

    uint64_t key = 0;
  };

  static const void* bytes_of(const FFState* state) { return static_cast<const State*>(state) + 1; }
};

}  // namespace Moses

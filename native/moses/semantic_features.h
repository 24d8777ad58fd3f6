// Runs the scorers of semantic/ in Moses' chart decoder.
#pragma once

#include "../semantic/semantic_scorer.h"
#include "../semantic/two_pass.h"
#include "moses/ChartCellLabel.h"
#include "moses/ChartHypothesis.h"
#include "moses/FF/FFState.h"
#include "moses/FF/StatefulFeatureFunction.h"
#include "moses/FF/StatelessFeatureFunction.h"
#include "moses/StackVec.h"
#include "vector_feature.h"

namespace Moses {

class SemanticNonterminal : public VectorFeature<StatelessFeatureFunction, moses_ff::RuleScorer> {
 public:
  explicit SemanticNonterminal(const std::string& line) : VectorFeature(line, false) {
    ReadParameters();
    set_size(moses_ff::score_count(settings_));
  }

  void EvaluateWithSourceContext(const InputType&, const InputPath& path, const TargetPhrase& rule,
                                 const StackVec* gaps, ScoreComponentCollection& scores,
                                 ScoreComponentCollection*) const override {
    if (!gaps) return;
    guarded([&] {
      moses_ff::Span spans[moses_ff::kMaxGaps];
      const auto range_of = [&](size_t gap) { return (*gaps)[gap]->GetCoverage(); };
      float values[moses_ff::kTrainedScores] = {};
      sentence()->score(applied(rule, path.GetWordsRange(), gaps->size(), range_of, spans), values);
      scores.PlusEquals(this, values);
    });
  }

  void EvaluateWhenApplied(const Hypothesis&, ScoreComponentCollection*) const override {}
  void EvaluateWhenApplied(const ChartHypothesis&, ScoreComponentCollection*) const override {}

 private:
  std::unique_ptr<moses_ff::RuleScorer> load_scorer() const override {
    std::unique_ptr<moses_ff::RuleScorer> scorer = moses_ff::make_scorer(settings_);
    if (moses_ff::score_count(settings_) == m_numScoreComponents) return scorer;
    throw moses_ff::InputError("-feature-overwrite cannot change the number of scores");
  }

  Sentence start_sentence(const std::vector<std::string>& words) const override {
    return scorer_->start_sentence(words);
  }
};

class SemanticTwoPass : public VectorFeature<StatefulFeatureFunction, moses_ff::TwoPassScorer> {
 public:
  explicit SemanticTwoPass(const std::string& line) : VectorFeature(line, true) {
    ReadParameters();
    set_size(1);
  }

  FFState* EvaluateWhenApplied(const ChartHypothesis& hypothesis, int feature,
                               ScoreComponentCollection* scores) const override {
    const TargetPhrase& rule = hypothesis.GetCurrTargetPhrase();
    const std::vector<const ChartHypothesis*>& children = hypothesis.GetPrevHypos();
    moses_ff::TwoPassScorer::Sentence& phrases = *sentence();
    const moses_ff::Yield* gaps[moses_ff::kMaxGaps];
    guarded([&] {
      moses_ff::Span spans[moses_ff::kMaxGaps];
      const auto range_of = [&](size_t gap) { return children[gap]->GetCurrSourceRange(); };
      const moses_ff::AppliedRule application =
          applied(rule, hypothesis.GetCurrSourceRange(), children.size(), range_of, spans);
      for (size_t gap = 0; gap < children.size(); ++gap) {
        gaps[gap] = &static_cast<const State*>(children[gap]->GetFFState(feature))->words;
      }
      scores->PlusEquals(this, phrases.score(application, gaps));
    });

    moses_ff::Yield words = is_glue(rule) ? phrases.forgotten() : moses_ff::Yield();
    for (size_t i = 0; i < rule.GetSize() && words.scale; ++i) {
      if (rule.GetWord(i).IsNonTerminal()) {
        words.append(*gaps[rule.GetAlignNonTerm().GetNonTermIndexMap()[i]]);
      } else {
        const StringPiece text = rule.GetWord(i).GetString(m_options->output.factor_order[0]);
        words.append(moses_ff::Yield(moses_ff::Bytes(text.data(), text.size())));
      }
    }
    return new State(phrases.state_of(words));
  }

  FFState* EvaluateWhenApplied(const Hypothesis&, const FFState*,
                               ScoreComponentCollection*) const override {
    return new State(moses_ff::Yield());
  }

  const FFState* EmptyHypothesisState(const InputType&) const override {
    return new State(moses_ff::Yield());
  }

 private:
  struct State : FFState {
    explicit State(const moses_ff::Yield& words) : words(words) {}

    size_t hash() const override { return words.key(); }
    bool operator==(const FFState& other) const override { return hash() == other.hash(); }

    moses_ff::Yield words;
  };

  std::unique_ptr<moses_ff::TwoPassScorer> load_scorer() const override {
    if (settings_.input_file.empty()) {
      throw moses_ff::InputError("inside Moses, phrases= must name what moses-ff first-pass wrote");
    }
    return std::unique_ptr<moses_ff::TwoPassScorer>(new moses_ff::TwoPassScorer(settings_));
  }

  Sentence start_sentence(const std::vector<std::string>& words) const override {
    return Sentence(new Sentence::element_type(*scorer_, scorer_->listed_phrases(words)));
  }
};

// A control for the others: the gaps that are filled, but for those of the glue rules.
class SubstitutionCount : public ChartFeature<StatelessFeatureFunction> {
 public:
  explicit SubstitutionCount(const std::string& line) : ChartFeature(line) {
    ReadParameters();
    set_size(1);
  }

  void EvaluateInIsolation(const Phrase&, const TargetPhrase& rule,
                           ScoreComponentCollection& scores,
                           ScoreComponentCollection&) const override {
    const size_t gaps = rule.GetSize() - rule.GetNumTerminals();
    if (gaps && !is_glue(rule)) scores.PlusEquals(this, static_cast<float>(gaps));
  }

  void EvaluateWhenApplied(const Hypothesis&, ScoreComponentCollection*) const override {}
  void EvaluateWhenApplied(const ChartHypothesis&, ScoreComponentCollection*) const override {}
};

}  // namespace Moses

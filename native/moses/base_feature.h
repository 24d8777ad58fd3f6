// What our features have in common inside Moses, and the one that needs nothing more.
#pragma once

#include "../grammar/rule.h"
#include "moses/FF/StatelessFeatureFunction.h"
#include "moses/TargetPhrase.h"
#include "stop.h"

namespace Moses {

// Marks a feature that adds nothing to a rule's score in isolation.
struct NoIsolatedScore {
  virtual ~NoIsolatedScore() {}
};

// A phrase has no label.
inline moses_ff::Label label_of(const TargetPhrase& rule, bool is_phrase_based) {
  const bool is_glue = !is_phrase_based && rule.GetTargetLHS().GetString(0) == "S";
  return is_glue ? moses_ff::kLabelS : moses_ff::kLabelX;
}

// `Base` is Moses' stateless or stateful one.
template <class Base>
class BaseFeature : public Base {
 public:
  explicit BaseFeature(const std::string& line) : Base(1, line), declared_size_(0) {
    if (line.find("num-features=") != line.npos) declared_size_ = this->m_numScoreComponents;
  }

  // Moses' own default, 1, would cost BLEU.
  std::vector<float> DefaultWeights() const override {
    std::cerr << "WARNING: " << this->m_description
              << " has no weight, so it gets 0 and does nothing until it is tuned" << std::endl;
    return std::vector<float>(this->m_numScoreComponents, 0.0f);
  }

  bool IsUseable(const FactorMask&) const override { return true; }

  void EvaluateInIsolation(const Phrase&, const TargetPhrase&, ScoreComponentCollection&,
                           ScoreComponentCollection&) const override {}
  void EvaluateWithSourceContext(const InputType&, const InputPath&, const TargetPhrase&,
                                 const StackVec*, ScoreComponentCollection&,
                                 ScoreComponentCollection*) const override {}
  void EvaluateTranslationOptionListWithSourceContext(const InputType&,
                                                      const TranslationOptionList&) const override {
  }

 protected:
  template <class Work>
  void guarded(Work work) const {
    moses_ff::stop_on_error(this->m_description, work);
  }

  void set_size(size_t size) {
    guarded([&] {
      if (!declared_size_ || declared_size_ == size) return;
      throw moses_ff::InputError("num-features must be " + std::to_string(size));
    });
    this->m_numScoreComponents = this->m_numTuneableComponents = size;
  }

 private:
  size_t declared_size_;
};

class StatelessFeature : public StatelessFeatureFunction {
 public:
  using StatelessFeatureFunction::StatelessFeatureFunction;

  void EvaluateWhenApplied(const Hypothesis&, ScoreComponentCollection*) const override {}
  void EvaluateWhenApplied(const ChartHypothesis&, ScoreComponentCollection*) const override {}
};

// A control for the scorers: the gaps that are filled, but for those of the glue rules.
class SubstitutionCount : public BaseFeature<StatelessFeature> {
 public:
  explicit SubstitutionCount(const std::string& line) : BaseFeature(line) {
    ReadParameters();
    set_size(1);
  }

  void EvaluateInIsolation(const Phrase&, const TargetPhrase& rule,
                           ScoreComponentCollection& scores,
                           ScoreComponentCollection&) const override {
    const float gaps = rule.GetSize() - rule.GetNumTerminals();
    if (gaps && label_of(rule, false) == moses_ff::kLabelX) scores.PlusEquals(this, gaps);
  }
};

}  // namespace Moses

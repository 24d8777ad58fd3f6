// Runs semantic/semantic_scorer.h in Moses' chart decoder.
#pragma once

#include <atomic>
#include <fstream>

#include "moses/ChartCellLabel.h"
#include "moses/FF/StatelessFeatureFunction.h"
#include "moses/InputType.h"
#include "moses/StackVec.h"
#include "moses/TranslationModel/RuleTable/PhraseDictionaryOnDisk.h"
#include "moses/TranslationTask.h"
#include "phrase_dictionary_packed.h"
#include "semantic_vectors_property.h"

namespace Moses {

class SemanticNonterminal : public StatelessFeatureFunction {
 public:
  explicit SemanticNonterminal(const std::string& line) : StatelessFeatureFunction(1, line) {
    ReadParameters();
  }

  void SetParameter(const std::string& key, const std::string& value) override {
    moses_ff::stop_on_error(m_description, [&] {
      if (!settings_.set(key, value)) StatelessFeatureFunction::SetParameter(key, value);
    });
  }

  // Moses' own default, 1, would cost BLEU.
  std::vector<float> DefaultWeights() const override {
    std::cerr << "WARNING: " << m_description
              << " has no weight, so it gets 0 and does nothing until it is tuned" << std::endl;
    return std::vector<float>(1, 0.0f);
  }

  bool IsUseable(const FactorMask&) const override { return true; }

  void Load(AllOptions::ptr const& options) override {
    m_options = options;
    moses_ff::stop_on_error(m_description, [&] {
      if (options->search.algo != CYKPlus) {
        throw moses_ff::InputError(
            "this feature needs search-algorithm 3, the chart decoder with cube pruning; "
            "phrase-based, incremental and syntax search would skip it");
      }
      scorer_.reset(new moses_ff::SemanticScorer(settings_));
    });
  }

  void EvaluateInIsolation(const Phrase&, const TargetPhrase& rule, ScoreComponentCollection&,
                           ScoreComponentCollection&) const override {
    if (const SemanticVectorsProperty* vectors = vectors_of(rule)) {
      moses_ff::stop_on_error(m_description, [&] { accept_model(vectors->model_id()); });
    }
  }

  void InitializeForInput(ttasksptr const& task) override {
    std::call_once(tables_checked_,
                   [&] { moses_ff::stop_on_error(m_description, [&] { check_tables(); }); });
    const InputType& input = *task->GetSource();
    std::vector<std::string> words;
    for (size_t i = 0; i < input.GetSize(); ++i) {
      words.push_back(input.GetWord(i).GetString(m_options->input.factor_order[0]).as_string());
    }
    spans().reset(new moses_ff::SpanEncoder(scorer_->start_sentence(words)));
  }

  void EvaluateWithSourceContext(const InputType&, const InputPath& path, const TargetPhrase& rule,
                                 const StackVec* gaps, ScoreComponentCollection& scores,
                                 ScoreComponentCollection*) const override {
    if (!gaps || gaps->empty()) return;
    moses_ff::stop_on_error(m_description,
                            [&] { scores.PlusEquals(this, score(path, rule, *gaps)); });
  }

  void EvaluateTranslationOptionListWithSourceContext(const InputType&,
                                                      const TranslationOptionList&) const override {
  }
  void EvaluateWhenApplied(const Hypothesis&, ScoreComponentCollection*) const override {}
  void EvaluateWhenApplied(const ChartHypothesis&, ScoreComponentCollection*) const override {}

 private:
  const SemanticVectorsProperty* vectors_of(const TargetPhrase& rule) const {
    return static_cast<const SemanticVectorsProperty*>(rule.GetProperty(property_key_));
  }

  float score(const InputPath& path, const TargetPhrase& rule, const StackVec& gaps) const {
    const SemanticVectorsProperty* vectors = vectors_of(rule);
    if (!vectors) {
      size_t symbols = path.GetWordsRange().GetNumWordsCovered();
      for (const ChartCellLabel* gap : gaps) symbols -= gap->GetCoverage().GetNumWordsCovered() - 1;
      return scorer_->without_vectors(symbols, gaps.size());
    }
    const float* unpacked = vectors->unpacked(*scorer_, gaps.size());
    moses_ff::SpanEncoder& encoder = *spans();
    float total = 0;
    for (size_t gap = 0; gap < gaps.size(); ++gap) {
      const Range& span = gaps[gap]->GetCoverage();
      total += scorer_->similarity(unpacked, gap,
                                   encoder.encode(span.GetStartPos(), span.GetEndPos() + 1));
    }
    return total;
  }

  // Of the sentence on this thread.
  std::unique_ptr<moses_ff::SpanEncoder>& spans() const {
    static thread_local std::map<const void*, std::unique_ptr<moses_ff::SpanEncoder>> by_feature;
    return by_feature[this];
  }

  void accept_model(const std::string& id) const {
    scorer_->require_model(id);
    if (!has_vectors_) has_vectors_ = true;
  }

  // In-memory tables have shown their rules to EvaluateInIsolation by now. The others have not.
  void check_tables() const {
    for (const PhraseDictionary* table : PhraseDictionary::GetColl()) {
      std::string id;
      if (const auto* packed = dynamic_cast<const PhraseDictionaryPacked*>(table)) {
        id = packed->table().model_id();
      } else if (dynamic_cast<const PhraseDictionaryOnDisk*>(table)) {
        id = first_model_id(table->GetFilePath() + "/TargetColl.dat");
      }
      if (!id.empty()) accept_model(id);
    }
    moses_ff::SemanticScorer::require_vectors(has_vectors_);
  }

  // CreateOnDiskPt keeps each rule's properties as text in this file.
  std::string first_model_id(const std::string& path) const {
    std::ifstream file(path.c_str(), std::ios::binary);
    for (std::string piece; std::getline(file, piece, '{');) {
      if (piece.compare(0, property_key_.size() + 1, property_key_ + ' ') != 0) continue;
      const size_t id = property_key_.size() + 1;
      return piece.substr(id, piece.find(' ', id) - id);
    }
    return "";
  }

  const std::string property_key_ = moses_ff::kPropertyKey;
  moses_ff::SemanticOptions settings_;
  std::unique_ptr<moses_ff::SemanticScorer> scorer_;
  std::once_flag tables_checked_;
  mutable std::atomic<bool> has_vectors_{false};
};

}  // namespace Moses

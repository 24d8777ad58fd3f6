// Runs any scorer of semantic/scorer.h in Moses' chart decoder.
#pragma once

#include <deque>
#include <fstream>
#include <iterator>
#include <mutex>

#include "../semantic/registry.h"
#include "chart_feature.h"
#include "moses/ChartCellLabel.h"
#include "moses/ChartHypothesis.h"
#include "moses/FF/FFState.h"
#include "moses/FF/StatefulFeatureFunction.h"
#include "moses/InputFileStream.h"
#include "moses/InputType.h"
#include "moses/PP/PhraseProperty.h"
#include "moses/StackVec.h"
#include "moses/TranslationModel/RuleTable/PhraseDictionaryOnDisk.h"
#include "moses/TranslationTask.h"
#include "phrase_dictionary_packed.h"

namespace Moses {

using moses_ff::AppliedRule;
using moses_ff::SentenceScorer;

template <class Base>
class ScorerFeature : public ChartFeature<Base> {
 public:
  explicit ScorerFeature(const std::string& line)
      : ChartFeature<Base>(line), feature_(Tokenize(line)[0]) {
    settings_.read_file = [](const std::string& path) {
      if (!std::ifstream(path.c_str())) throw moses_ff::InputError(path + ": no such file");
      InputFileStream file(path);
      return std::string(std::istreambuf_iterator<char>(file), std::istreambuf_iterator<char>());
    };
    this->ReadParameters();
    this->guarded([&] { type_ = &moses_ff::scorer_type(feature_, settings_); });
    this->set_size(type_->score_names.size());
  }

  void SetParameter(const std::string& key, const std::string& value) override {
    for (const moses_ff::ScorerType& type : moses_ff::registry()) {
      if (type.has_key(key)) return void(settings_.given[key] = value);
    }
    Base::SetParameter(key, value);
  }

  void Load(AllOptions::ptr const& options) override {
    this->m_options = options;
    this->guarded([&] {
      if (options->search.algo != CYKPlus) {
        throw moses_ff::InputError(
            "this feature needs search-algorithm 3, the chart decoder with cube pruning; "
            "phrase-based, incremental and syntax search would skip it");
      }
      type_ = &moses_ff::scorer_type(feature_, settings_);
      if (type_->score_names.size() != this->m_numScoreComponents) {
        throw moses_ff::InputError("-feature-overwrite cannot change the number of scores");
      }
      if (!type_->input_key.empty() && settings_[type_->input_key].empty()) {
        throw moses_ff::InputError("inside Moses, " + type_->input_key +
                                   "= must name a file with an entry for each input sentence");
      }
      scorer_ = moses_ff::load_scorer(*type_, settings_);
    });
  }

  void EvaluateInIsolation(const Phrase&, const TargetPhrase& rule, ScoreComponentCollection&,
                           ScoreComponentCollection&) const override {
    if (const std::string* value = property_of(rule)) {
      this->guarded(
          [&] { scorer_->accept_table(moses_ff::VectorProperty(*value).model_id.str()); });
    }
  }

  void InitializeForInput(ttasksptr const& task) override {
    std::call_once(tables_checked_, [&] { this->guarded([&] { check_tables(); }); });
    const InputType& input = *task->GetSource();
    std::vector<std::string> words;
    for (size_t i = 0; i < input.GetSize(); ++i) {
      words.push_back(text_of(input.GetWord(i), this->m_options->input.factor_order[0]).str());
    }
    current() = Current();
    this->guarded([&] { current().sentence = scorer_->initialize_for_input({words, {}}); });
  }

  void EvaluateWithSourceContext(const InputType&, const InputPath& path, const TargetPhrase& rule,
                                 const StackVec* gaps, ScoreComponentCollection& scores,
                                 ScoreComponentCollection*) const override {
    if (!gaps || !type_->uses_source_context) return;
    const auto range_of = [&](size_t gap) { return (*gaps)[gap]->GetCoverage(); };
    apply(rule, path.GetWordsRange(), gaps->size(), range_of, scores,
          [](SentenceScorer& sentence, const AppliedRule& applied, float* values) {
            if (applied.prepared) sentence.evaluate_with_source_context(applied, values);
          });
  }

 protected:
  // Calls hook(sentence, applied rule, zeros) and adds what it leaves there to `scores`.
  template <class RangeOf, class Hook>
  void apply(const TargetPhrase& rule, const Range& range, size_t gaps, RangeOf range_of,
             ScoreComponentCollection& scores, Hook hook) const {
    this->guarded([&] {
      Current& now = current();
      const std::string*& known = now.by_rule.insert(moses_ff::finish_hash(uintptr_t(&rule))).first;
      if (!known) {
        size_t symbols = range.GetNumWordsCovered();
        for (size_t gap = 0; gap < gaps; ++gap) symbols -= range_of(gap).GetNumWordsCovered() - 1;
        now.prepared.push_back(prepare(rule, symbols, gaps));
        known = &now.prepared.back();
      }
      moses_ff::Span spans[moses_ff::kMaxGaps];
      for (size_t gap = 0; gap < gaps; ++gap) spans[gap] = span_of(range_of(gap));
      const char* prepared = known->empty() ? nullptr : known->data();
      now.values.assign(this->m_numScoreComponents, 0.0f);
      hook(*now.sentence, {prepared, span_of(range), spans, gaps}, now.values.data());
      scores.PlusEquals(this, now.values);
    });
  }

  std::unique_ptr<moses_ff::Scorer> scorer_;

 private:
  // What this thread is translating. Moses keeps each rule that it applies until that is done.
  struct Current {
    std::unique_ptr<SentenceScorer> sentence;
    std::deque<std::string> prepared;
    moses_ff::HashMap<const std::string*> by_rule;
    std::vector<float> values;
  };

  Current& current() const {
    static thread_local std::map<const void*, Current> by_feature;
    return by_feature[this];
  }

  static moses_ff::Span span_of(const Range& range) {
    return moses_ff::Span{uint32_t(range.GetStartPos()), uint32_t(range.GetEndPos() + 1)};
  }

  static moses_ff::Bytes text_of(const Word& word, FactorType factor) {
    return word[factor] ? word.GetString(factor) : StringPiece();
  }

  const std::string* property_of(const TargetPhrase& rule) const {
    const PhraseProperty* property = rule.GetProperty(property_key_);
    return property ? property->GetValueString() : nullptr;
  }

  std::string prepare(const TargetPhrase& rule, size_t symbols, size_t gaps) const {
    std::string vectors, prepared;
    if (const std::string* value = property_of(rule))
      moses_ff::VectorProperty(*value).decode(vectors);
    if (gaps > moses_ff::kMaxGaps || (!vectors.empty() && symbols > moses_ff::kMaxSymbols)) {
      throw moses_ff::InputError("a rule has more than 4 gaps or 100 symbols");
    }
    std::vector<moses_ff::TargetSymbol> target;
    for (size_t i = 0; i < rule.GetSize(); ++i) {
      const Word& word = rule.GetWord(i);
      const int gap = word.IsNonTerminal() ? rule.GetAlignNonTerm().GetNonTermIndexMap()[i] : -1;
      target.push_back({text_of(word, this->m_options->output.factor_order[0]), gap});
    }
    std::vector<moses_ff::Link> links;
    for (const AlignmentInfo* some : {&rule.GetAlignTerm(), &rule.GetAlignNonTerm()}) {
      for (const auto& link : *some) links.push_back({uint8_t(link.first), uint8_t(link.second)});
    }
    scorer_->prepare({this->label_of(rule), symbols, gaps, target, links, vectors}, prepared);
    return prepared;
  }

  // In-memory tables have shown their rules to EvaluateInIsolation by now. The others have not.
  void check_tables() const {
    for (PhraseDictionary* table : PhraseDictionary::GetColl()) {
      std::string id;
      if (auto* packed = dynamic_cast<PhraseDictionaryPacked*>(table)) {
        id = packed->table().model_id();
        if (!id.empty() && scorer_->encoder()) packed->encode_with(*scorer_->encoder());
      } else if (dynamic_cast<const PhraseDictionaryOnDisk*>(table)) {
        id = first_model_id(table->GetFilePath() + "/TargetColl.dat");
      }
      if (!id.empty()) scorer_->accept_table(id);
    }
    scorer_->require_vectors();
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

  const std::string feature_, property_key_ = moses_ff::kPropertyKey;
  moses_ff::Settings settings_;
  const moses_ff::ScorerType* type_;
  std::once_flag tables_checked_;
};

typedef ScorerFeature<StatelessChartFeature> StatelessScorerFeature;

class StatefulScorerFeature : public ScorerFeature<StatefulFeatureFunction> {
 public:
  using ScorerFeature::ScorerFeature;

  FFState* EvaluateWhenApplied(const ChartHypothesis& hypothesis, int feature,
                               ScoreComponentCollection* scores) const override {
    const std::vector<const ChartHypothesis*>& children = hypothesis.GetPrevHypos();
    const auto range_of = [&](size_t gap) { return children[gap]->GetCurrSourceRange(); };
    State* state = new (*scorer_) State;
    apply(hypothesis.GetCurrTargetPhrase(), hypothesis.GetCurrSourceRange(), children.size(),
          range_of, *scores, [&](SentenceScorer& sentence, const AppliedRule& rule, float* values) {
            const void* gaps[moses_ff::kMaxGaps];
            for (size_t gap = 0; gap < children.size(); ++gap) {
              gaps[gap] = static_cast<const State*>(children[gap]->GetFFState(feature)) + 1;
            }
            state->key = sentence.evaluate_when_applied(rule, gaps, state + 1, values);
          });
    return state;
  }

  // Load refuses the phrase-based search that would call these.
  FFState* EvaluateWhenApplied(const Hypothesis&, const FFState*,
                               ScoreComponentCollection*) const override {
    return new (*scorer_) State;
  }
  const FFState* EmptyHypothesisState(const InputType&) const override {
    return new (*scorer_) State;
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
};

}  // namespace Moses

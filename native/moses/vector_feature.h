// What the semantic features have in common inside Moses.
#pragma once

#include <atomic>
#include <fstream>
#include <iterator>

#include "moses/InputFileStream.h"
#include "moses/InputType.h"
#include "moses/TranslationModel/RuleTable/PhraseDictionaryOnDisk.h"
#include "moses/TranslationTask.h"
#include "phrase_dictionary_packed.h"
#include "semantic_vectors_property.h"

namespace Moses {

// A feature of ours in the chart decoder. `Base` is Moses' stateless or stateful one.
template <class Base>
class ChartFeature : public Base {
 public:
  explicit ChartFeature(const std::string& line) : Base(1, line), declared_size_(0) {
    if (line.find("num-features=") != line.npos) declared_size_ = this->m_numScoreComponents;
  }

  // Moses' own default, 1, would cost BLEU.
  std::vector<float> DefaultWeights() const override {
    std::cerr << "WARNING: " << this->m_description
              << " has no weight, so it gets 0 and does nothing until it is tuned" << std::endl;
    return std::vector<float>(this->m_numScoreComponents, 0.0f);
  }

  bool IsUseable(const FactorMask&) const override { return true; }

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

  static bool is_glue(const TargetPhrase& rule) { return rule.GetTargetLHS().GetString(0) == "S"; }

 private:
  size_t declared_size_;
};

template <class Base, class Scorer>
class VectorFeature : public ChartFeature<Base> {
 public:
  VectorFeature(const std::string& line, bool is_two_pass)
      : ChartFeature<Base>(line), settings_(is_two_pass) {
    settings_.read_file = [](const std::string& path) {
      if (!std::ifstream(path.c_str())) throw moses_ff::InputError(path + ": no such file");
      InputFileStream file(path);
      return std::string(std::istreambuf_iterator<char>(file), std::istreambuf_iterator<char>());
    };
  }

  void SetParameter(const std::string& key, const std::string& value) override {
    this->guarded([&] {
      if (!settings_.set(key, value)) Base::SetParameter(key, value);
    });
  }

  void Load(AllOptions::ptr const& options) override {
    this->m_options = options;
    this->guarded([&] {
      if (options->search.algo != CYKPlus) {
        throw moses_ff::InputError(
            "this feature needs search-algorithm 3, the chart decoder with cube pruning; "
            "phrase-based, incremental and syntax search would skip it");
      }
      scorer_ = load_scorer();
    });
  }

  void EvaluateInIsolation(const Phrase&, const TargetPhrase& rule, ScoreComponentCollection&,
                           ScoreComponentCollection&) const override {
    if (const SemanticVectorsProperty* vectors = vectors_of(rule)) {
      this->guarded([&] { accept_model(vectors->model_id()); });
    }
  }

  void InitializeForInput(ttasksptr const& task) override {
    std::call_once(tables_checked_, [&] { this->guarded([&] { check_tables(); }); });
    const InputType& input = *task->GetSource();
    const FactorType factor = this->m_options->input.factor_order[0];
    std::vector<std::string> words;
    for (size_t i = 0; i < input.GetSize(); ++i) {
      words.push_back(input.GetWord(i).GetString(factor).as_string());
    }
    this->guarded([&] { sentence() = start_sentence(words); });
  }

 protected:
  typedef std::unique_ptr<typename Scorer::Sentence> Sentence;

  virtual std::unique_ptr<Scorer> load_scorer() const = 0;
  virtual Sentence start_sentence(const std::vector<std::string>& words) const = 0;

  // The one on this thread.
  Sentence& sentence() const {
    static thread_local std::map<const void*, Sentence> by_feature;
    return by_feature[this];
  }

  static moses_ff::Span span_of(const Range& range) {
    return moses_ff::Span{uint32_t(range.GetStartPos()), uint32_t(range.GetEndPos() + 1)};
  }

  // `range_of(i)` is the range of the rule's gap i, and `spans` has room for those.
  template <class RangeOf>
  moses_ff::AppliedRule applied(const TargetPhrase& rule, const Range& range, size_t gaps,
                                RangeOf range_of, moses_ff::Span* spans) const {
    const SemanticVectorsProperty* vectors = vectors_of(rule);
    size_t symbols = range.GetNumWordsCovered();
    for (size_t gap = 0; gap < gaps; ++gap) symbols -= range_of(gap).GetNumWordsCovered() - 1;
    if (gaps > moses_ff::kMaxGaps || (vectors && symbols > moses_ff::kMaxSymbols)) {
      throw moses_ff::InputError("a rule has more than 4 gaps or 100 symbols");
    }
    for (size_t gap = 0; gap < gaps; ++gap) spans[gap] = span_of(range_of(gap));
    return moses_ff::AppliedRule{vectors ? vectors->unpacked(*scorer_, symbols, gaps) : nullptr,
                                 symbols, span_of(range), spans, gaps};
  }

  moses_ff::SemanticOptions settings_;
  std::unique_ptr<Scorer> scorer_;

 private:
  const SemanticVectorsProperty* vectors_of(const TargetPhrase& rule) const {
    return static_cast<const SemanticVectorsProperty*>(rule.GetProperty(property_key_));
  }

  void accept_model(const std::string& id) const {
    scorer_->require_model(id);
    if (!has_vectors_) has_vectors_ = true;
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
      if (!id.empty()) accept_model(id);
    }
    moses_ff::VectorReader::require_vectors(has_vectors_);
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
  std::once_flag tables_checked_;
  mutable std::atomic<bool> has_vectors_{false};
};

}  // namespace Moses

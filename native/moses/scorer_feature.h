// What the features that run a scorer of semantic/scorer.h share: settings, checks and threads.
#pragma once

#include <fstream>
#include <iterator>
#include <mutex>

#include "../semantic/registry.h"
#include "moses/InputFileStream.h"
#include "moses/TranslationModel/RuleTable/PhraseDictionaryOnDisk.h"
#include "moses/TranslationTask.h"
#include "phrase_dictionary_packed.h"
#include "sentence_rules.h"

namespace Moses {

// `Sentence` is SentenceRules, or more.
template <class Base, class Sentence>
class ScorerFeature : public BaseFeature<Base>, public NoIsolatedScore {
 public:
  explicit ScorerFeature(const std::string& line)
      : BaseFeature<Base>(line), feature_(Tokenize(line)[0]) {
    settings_.read_file = [](const std::string& path) {
      if (!std::ifstream(path.c_str())) throw moses_ff::InputError(path + ": no such file");
      InputFileStream file(path);
      return std::string(std::istreambuf_iterator<char>(file), std::istreambuf_iterator<char>());
    };
    this->ReadParameters();
    this->guarded([&] { type_ = &moses_ff::scorer_type(feature_, settings_); });
    UTIL_THROW_IF2(type_->score_names.size() > Sentence::kMostScores, "raise kMostScores");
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
      type_ = &moses_ff::scorer_type(feature_, settings_);
      require_search(*options);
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
    if (const std::string* value = vector_property_of(rule)) {
      this->guarded(
          [&] { scorer_->accept_table(moses_ff::VectorProperty(*value).model_id.str()); });
    }
  }

  void InitializeForInput(ttasksptr const& task) override {
    std::call_once(tables_checked_, [&] { this->guarded([&] { check_tables(); }); });
    this->guarded([&] {
      current().reset(
          new Sentence(*scorer_, *task->GetSource(), *this->m_options, encoded_tables_));
    });
  }

 protected:
  // Calls work(this thread's sentence, zeros), and adds what it leaves there to `scores`.
  template <class Work>
  void add_scores(ScoreComponentCollection& scores, Work work) const {
    float values[Sentence::kMostScores] = {};
    this->guarded([&] { work(*current(), values); });
    scores.PlusEquals(this, values);
  }

  std::unique_ptr<Sentence>& current() const {
    static thread_local std::vector<std::unique_ptr<Sentence>> by_first_score;
    if (by_first_score.size() <= this->m_index) by_first_score.resize(this->m_index + 1);
    return by_first_score[this->m_index];
  }

  const moses_ff::ScorerType* type_;
  std::unique_ptr<moses_ff::Scorer> scorer_;

 private:
  void require_search(const AllOptions& options) const {
    const SearchAlgorithm search = options.search.algo;
    if (search == CYKPlus) return;
    if (!type_->suits_phrases) {
      throw moses_ff::InputError(
          "with this model, the feature needs search-algorithm 3, the chart decoder with cube "
          "pruning");
    }
    if (search != Normal && search != CubePruning) {
      throw moses_ff::InputError(
          "this feature needs search-algorithm 0, 1 or 3; other searches would skip it");
    }
    if (options.input.input_type != SentenceInput) {
      throw moses_ff::InputError(
          "in a phrase-based search, this feature needs inputtype 0, plain sentences");
    }
  }

  // In-memory tables have shown their rules to EvaluateInIsolation by now. The others have not.
  void check_tables() {
    for (PhraseDictionary* table : PhraseDictionary::GetColl()) {
      std::string id;
      if (auto* packed = dynamic_cast<PhraseDictionaryPacked*>(table)) {
        id = packed->table().model_id();
        if (!id.empty() && scorer_->encoder()) encoded_tables_.push_back(table);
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
  std::vector<const PhraseDictionary*> encoded_tables_;
  std::once_flag tables_checked_;
};

}  // namespace Moses

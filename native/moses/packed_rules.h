// Makes Moses' objects of the best rules that a packed table has for a source side.
#pragma once

#include <atomic>
#include <typeinfo>

#include "../common/hash_map.h"
#include "../grammar/packed_table.h"
#include "../grammar/vector_property.h"
#include "base_feature.h"
#include "moses/AlignmentInfoCollection.h"
#include "moses/FF/DistortionScoreProducer.h"
#include "moses/FF/LexicalReordering/LexicalReordering.h"
#include "moses/FF/PhrasePenalty.h"
#include "moses/FF/UnknownWordPenaltyProducer.h"
#include "moses/FF/WordPenaltyProducer.h"
#include "moses/FactorCollection.h"
#include "moses/LM/Base.h"
#include "moses/StaticData.h"
#include "moses/TargetPhraseCollection.h"
#include "moses/TranslationModel/PhraseDictionary.h"

namespace Moses {

// The part of Moses' future score that differs among the rules of one source side. With it, the
// rules beyond table-limit need no TargetPhrase, and most need no language model.
struct RuleRanking {
  explicit RuleRanking(const PhraseDictionary& table) {
    const ScoreComponentCollection& weights = StaticData::Instance().GetAllWeights();
    table_weights = weights.GetScoresForProducer(&table);
    for (const FeatureFunction* feature : table.GetFeaturesToApply()) {
      const std::vector<float> own = weights.GetScoresForProducer(feature);
      if (const LanguageModel* model = dynamic_cast<const LanguageModel*>(feature)) {
        models.emplace_back(model, own[0]);
        knows_all_features &= own[0] >= 0 && !model->OOVFeatureEnabled();
      } else if (typeid(*feature) == typeid(WordPenaltyProducer)) {
        word_weight -= own[0];
      } else {
        knows_all_features &= is_alike_for_all(feature);
      }
    }
  }

  static bool is_alike_for_all(const FeatureFunction* feature) {
    const std::type_info& type = typeid(*feature);
    return type == typeid(PhrasePenalty) || type == typeid(UnknownWordPenaltyProducer) ||
           type == typeid(DistortionScoreProducer) || type == typeid(LexicalReordering) ||
           dynamic_cast<const PhraseDictionary*>(feature) ||
           dynamic_cast<const NoIsolatedScore*>(feature);
  }

  // Otherwise only Moses can rank them. It reads sparse weights after it has loaded the tables.
  bool is_complete() const {
    const FVector& weights = StaticData::Instance().GetAllWeights().GetScoresVector();
    return knows_all_features && weights.cbegin() == weights.cend();
  }

  bool knows_all_features = true;
  std::vector<float> table_weights;
  float word_weight = 0;
  std::vector<std::pair<const LanguageModel*, float>> models;
};

class PackedRules {
 public:
  PackedRules(const PhraseDictionary& dictionary, const std::string& path, bool is_phrase_based)
      : dictionary_(dictionary),
        table_(path),
        ranking_(dictionary),
        is_phrase_based_(is_phrase_based),
        factors_(table_.words().size()) {
    for (const char* label : {"X", "S"}) {
      labels_.push_back(Word(true));
      labels_.back().SetFactor(0, FactorCollection::Instance().AddFactor(label, true));
    }
  }

  const moses_ff::PackedTable& table() const { return table_; }
  const Word& label(moses_ff::Label label) const { return labels_[label]; }

  moses_ff::Symbol symbol_of(const Word& word) const {
    const Factor* factor = word[dictionary_.GetInput()[0]];
    return factor ? moses_ff::word_symbol(table_.words().find(factor->GetString()))
                  : moses_ff::kUnknownSymbol;
  }

  // The table's, but it spares most reads of the file.
  moses_ff::PackedTable::Hint probe(uint64_t hash) const {
    const size_t kMostHints = 500000;
    static thread_local moses_ff::HashMap<moses_ff::PackedTable::Hint> hints;
    if (hints.size() > kMostHints) hints = {};
    const auto hint = hints.insert(hash ^ moses_ff::address_key(this));
    return hint.second ? hint.first = table_.probe(hash) : hint.first;
  }

  TargetPhraseCollection::shared_ptr read(const std::vector<moses_ff::Symbol>& source,
                                          uint64_t hash) const {
    static thread_local Reading reading;
    skim(source, hash, reading);
    const size_t limit = dictionary_.GetTableLimit();
    if (ranking_.is_complete() && limit && reading.rules.size() > limit) keep_best(limit, reading);
    TargetPhraseCollection::shared_ptr rules(new TargetPhraseCollection);
    for (const Skimmed& rule : reading.rules) rules->Add(target_of(rule, reading));
    rules->Sort(true, limit);
    return rules;
  }

 private:
  struct Skimmed {
    bool operator<(const Skimmed& other) const {
      return score != other.score ? score > other.score : start < other.start;
    }

    float score;
    moses_ff::Label label;
    size_t start, tail_size;  // of its scores and then its tail
  };

  // One thread's memory.
  struct Reading {
    moses_ff::PackedTable::ReadBuffers buffers;
    Phrase source, target;
    std::vector<moses_ff::Label> gaps;
    std::vector<Skimmed> rules, best;
    std::string bytes;
    moses_ff::HashMap<const AlignmentInfo*> alignments;
  };

  void skim(const std::vector<moses_ff::Symbol>& source, uint64_t hash, Reading& reading) const {
    reading.source.Clear();
    reading.gaps.clear();
    reading.rules.clear();
    reading.bytes.clear();
    for (const moses_ff::Symbol symbol : source) {
      if (moses_ff::is_gap(symbol)) reading.gaps.push_back(moses_ff::Label(symbol));
      reading.source.AddWord(moses_ff::is_gap(symbol)
                                 ? labels_[moses_ff::kLabelX]
                                 : terminal(symbol, dictionary_.GetInput()[0]));
    }
    moses_ff::Rule& rule = reading.buffers.rule;
    table_.for_each_group(source, hash, reading.buffers, [&](moses_ff::packed::GroupReader& group) {
      while (group.skim()) {
        float score = ranking_.word_weight * group.target_size();
        for (size_t i = 0; i < rule.scores.size(); ++i)
          score += ranking_.table_weights[i] * rule.scores[i];
        reading.rules.push_back({score, rule.label, reading.bytes.size(), group.tail().size});
        reading.bytes.append(reinterpret_cast<const char*>(rule.scores.data()), scores_size());
        reading.bytes.append(group.tail().data, group.tail().size);
      }
    });
    rule.source = source;
  }

  // A language model only lowers a score.
  void keep_best(size_t limit, Reading& reading) const {
    std::vector<Skimmed>& best = reading.best;
    best.clear();
    std::sort(reading.rules.begin(), reading.rules.end());
    for (Skimmed rule : reading.rules) {
      if (best.size() == limit && !(rule < best.back())) break;
      table_.read_target(tail_of(rule, reading), reading.buffers.rule);
      const Phrase& target = target_words(reading);
      for (const auto& model : ranking_.models) {
        float whole, full_ngrams;
        size_t unknown;
        model.first->CalcScore(target, whole, full_ngrams, unknown);
        rule.score += model.second * whole;
      }
      best.insert(std::upper_bound(best.begin(), best.end(), rule), rule);
      if (best.size() > limit) best.pop_back();
    }
    reading.rules.swap(best);
  }

  TargetPhrase* target_of(const Skimmed& skimmed, Reading& reading) const {
    moses_ff::Rule& rule = reading.buffers.rule;
    table_.read_tail(tail_of(skimmed, reading), rule);
    std::memcpy(rule.scores.data(), &reading.bytes[skimmed.start], scores_size());
    TargetPhrase* target = new TargetPhrase(target_words(reading), &dictionary_);
    if (!is_phrase_based_) target->SetTargetLHS(new Word(labels_[skimmed.label]));
    target->SetAlignTerm(alignment(reading, false));
    target->SetAlignNonTerm(alignment(reading, true));
    target->GetScoreBreakdown().Assign(&dictionary_, rule.scores);
    if (rule.sparse.size)
      target->SetSparseScore(&dictionary_, StringPiece(rule.sparse.data, rule.sparse.size));
    if (rule.vectors.size) {
      std::string encoded(moses_ff::Base64::encoded_size(rule.vectors.size), ' ');
      moses_ff::Base64::get().encode(rule.vectors, &encoded[0]);
      target->SetProperty(moses_ff::kPropertyKey, table_.model_id() + ' ' + encoded);
    }
    target->EvaluateInIsolation(reading.source, dictionary_.GetFeaturesToApply());
    return target;
  }

  const Phrase& target_words(Reading& reading) const {
    Phrase& target = reading.target;
    target.Clear();
    for (const moses_ff::Symbol symbol : reading.buffers.rule.target) {
      target.AddWord(moses_ff::is_gap(symbol) ? labels_[reading.gaps[symbol]]
                                              : terminal(symbol, dictionary_.GetOutput()[0]));
    }
    return target;
  }

  // Moses shares equal alignments too, but is slow to find them.
  static const AlignmentInfo* alignment(Reading& reading, bool of_gaps) {
    const moses_ff::Rule& rule = reading.buffers.rule;
    uint64_t key = moses_ff::kHashSeed;
    rule.for_each_link([&](size_t i, size_t j) {
      if (moses_ff::is_gap(rule.source[i]) == of_gaps) key = moses_ff::mix(key, i << 8 | j);
    });
    const AlignmentInfo*& known = reading.alignments.insert(moses_ff::finish_hash(key)).first;
    if (known) return known;
    AlignmentInfo::CollType links;
    rule.for_each_link([&](size_t i, size_t j) {
      if (moses_ff::is_gap(rule.source[i]) == of_gaps) links.insert(std::make_pair(i, j));
    });
    return known = AlignmentInfoCollection::Instance().Add(links);
  }

  Word terminal(moses_ff::Symbol symbol, FactorType type) const {
    const uint32_t id = symbol - moses_ff::kFirstWord;
    const Factor* factor = factors_[id];
    if (!factor) {
      const moses_ff::Bytes text = table_.words()[id];
      factors_[id] = factor =
          FactorCollection::Instance().AddFactor(StringPiece(text.data, text.size));
    }
    Word word;
    word.SetFactor(type, factor);
    return word;
  }

  size_t scores_size() const { return table_.score_count() * sizeof(float); }

  moses_ff::Bytes tail_of(const Skimmed& rule, const Reading& reading) const {
    return moses_ff::Bytes(reading.bytes.data() + rule.start + scores_size(), rule.tail_size);
  }

  const PhraseDictionary& dictionary_;
  moses_ff::PackedTable table_;
  RuleRanking ranking_;
  bool is_phrase_based_;
  std::vector<Word> labels_;
  mutable std::vector<std::atomic<const Factor*>> factors_;  // of the words that have come up
};

}  // namespace Moses

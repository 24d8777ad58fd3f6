// Runs any scorer of semantic/scorer.h in our decoder.
#pragma once

#include "grammar.h"

namespace moses_ff {

class ScorerFeature : public Feature {
 public:
  ScorerFeature(const ScorerType& type, std::unique_ptr<Scorer> scorer)
      : type_(type), scorer_(std::move(scorer)) {}

  size_t size() const override { return type_.score_names.size(); }
  bool uses_source_context() const override { return type_.uses_source_context; }
  size_t state_size() const override { return scorer_->state_size(); }

  void load(const Grammar& grammar) override {
    symbols_.clear();
    for (const Grammar::Table& table : grammar.tables()) {
      symbols_.emplace_back();
      if (table.rules->model_id().empty()) continue;
      scorer_->accept_table(table.rules->model_id());
      if (const RuleEncoder* encoder = scorer_->encoder()) {
        add_symbols(table.rules->words(), encoder->words(), symbols_.back());
      }
    }
    scorer_->require_vectors();
  }

  const void* prepare(const RuleView& rule, Arena& arena) const override {
    thread_local std::string encoded, prepared;
    thread_local std::vector<TargetSymbol> target;
    Bytes vectors = rule.vectors;
    if (!vectors.size && rule.stored && !symbols_[rule.table].empty()) {
      scorer_->encoder()->encode(*rule.stored, symbols_[rule.table], encoded);
      vectors = encoded;
    }
    target.clear();
    for (const Word* word : rule.target) target.push_back({word->text, word->gap});
    prepared.clear();
    scorer_->prepare({rule.label, rule.source.size(), rule.gaps, target, rule.links, vectors},
                     prepared);
    if (prepared.empty()) return nullptr;
    return arena.copy<char>({prepared.data(), prepared.size()}).begin();
  }

  std::unique_ptr<SentenceScorer> initialize_for_input(const Input& input) const override {
    return scorer_->initialize_for_input(input);
  }

 private:
  ScorerType type_;
  std::unique_ptr<Scorer> scorer_;
  std::vector<std::vector<Symbol>> symbols_;  // the encoder's, for each decorated table's words
};

}  // namespace moses_ff

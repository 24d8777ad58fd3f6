// One scorer at work on one sentence: it shows Moses' rules and phrases as the contract has them.
#pragma once

#include "../common/arena.h"
#include "../common/hash_map.h"
#include "../semantic/scorer.h"
#include "base_feature.h"
#include "moses/ChartHypothesis.h"
#include "moses/InputType.h"
#include "moses/PP/PhraseProperty.h"
#include "moses/parameters/AllOptions.h"

namespace Moses {

inline const std::string* vector_property_of(const TargetPhrase& rule) {
  static const std::string key = moses_ff::kPropertyKey;
  const PhraseProperty* property = rule.GetProperty(key);
  return property ? property->GetValueString() : nullptr;
}

class SentenceRules {
 public:
  enum { kMostScores = 8 };

  // The rules of `encoded_tables` store no vectors, and get them from the scorer's encoder.
  SentenceRules(const moses_ff::Scorer& scorer, const InputType& input, const AllOptions& options,
                const std::vector<const PhraseDictionary*>& encoded_tables)
      : scorer_(scorer),
        encoded_tables_(encoded_tables),
        is_phrase_based_(!is_syntax(options.search.algo)),
        target_factor_(options.output.factor_order[0]) {
    std::vector<std::string> words;
    if (is_phrase_based_) words.push_back("<s>");
    for (size_t i = 0; i < input.GetSize(); ++i) {
      words.push_back(text_of(input.GetWord(i), options.input.factor_order[0]).str());
    }
    if (is_phrase_based_) words.push_back("</s>");
    size_ = words.size();
    if (!encoded_tables.empty()) {
      for (const std::string& word : words) source_symbols_.push_back(encoder_symbol(word));
    }
    sentence_ = scorer.initialize_for_input({words, {}});
  }

  moses_ff::SentenceScorer& scorer() { return *sentence_; }
  uint32_t size() const { return size_; }  // with <s> and </s>

  moses_ff::Span span_of(const Range& range) const {
    return {uint32_t(range.GetStartPos() + is_phrase_based_),
            uint32_t(range.GetEndPos() + 1 + is_phrase_based_)};
  }

  // These are valid until the next call. Moses must keep the rule until the sentence is done.
  template <class RangeOf>
  moses_ff::AppliedRule applied(const TargetPhrase& rule, const Range& range, size_t gaps,
                                RangeOf range_of) {
    if (gaps > moses_ff::kMaxGaps) throw moses_ff::InputError("a rule has more than 4 gaps");
    for (size_t gap = 0; gap < gaps; ++gap) gaps_[gap] = span_of(range_of(gap));
    moses_ff::AppliedRule result = {nullptr, span_of(range), gaps_, gaps};
    const std::pair<const char*&, bool> known = by_rule_.insert(moses_ff::address_key(&rule));
    if (known.second) {
      prepare(rule, result);
      known.first = prepared_.empty()
                        ? nullptr
                        : arena_.copy<char>({prepared_.data(), prepared_.size()}).begin();
    }
    result.prepared = known.first;
    return result;
  }

  moses_ff::AppliedRule applied(const ChartHypothesis& hypothesis) {
    const std::vector<const ChartHypothesis*>& children = hypothesis.GetPrevHypos();
    return applied(hypothesis.GetCurrTargetPhrase(), hypothesis.GetCurrSourceRange(),
                   children.size(),
                   [&](size_t gap) -> const Range& { return children[gap]->GetCurrSourceRange(); });
  }

  // This one remembers nothing, since Moses frees the phrases that it prunes.
  moses_ff::AppliedRule applied(const TargetPhrase& phrase, const Range& range) {
    moses_ff::AppliedRule result = {nullptr, span_of(range), nullptr, 0};
    prepare(phrase, result);
    result.prepared = prepared_.empty() ? nullptr : prepared_.data();
    return result;
  }

 protected:
  moses_ff::Arena arena_;  // small blocks among Moses' own would slow its malloc

 private:
  static moses_ff::Bytes text_of(const Word& word, FactorType factor) {
    return word[factor] ? word.GetString(factor) : StringPiece();
  }

  void prepare(const TargetPhrase& rule, const moses_ff::AppliedRule& applied) {
    prepared_.clear();
    size_t symbols = 0;
    applied.for_each_symbol([&](uint32_t, bool) { ++symbols; });
    target_.clear();
    for (size_t i = 0; i < rule.GetSize(); ++i) {
      const Word& word = rule.GetWord(i);
      const int gap = word.IsNonTerminal() ? rule.GetAlignNonTerm().GetNonTermIndexMap()[i] : -1;
      target_.push_back({text_of(word, target_factor_), gap});
    }
    links_.clear();
    for (const AlignmentInfo* some : {&rule.GetAlignTerm(), &rule.GetAlignNonTerm()}) {
      for (const auto& link : *some) links_.push_back({uint8_t(link.first), uint8_t(link.second)});
    }
    const moses_ff::Label label = label_of(rule, is_phrase_based_);
    vectors_.clear();
    if (const std::string* value = vector_property_of(rule)) {
      if (symbols > moses_ff::kMaxSymbols)
        throw moses_ff::InputError("a rule has more than 100 symbols");
      moses_ff::VectorProperty(*value).decode(vectors_);
    } else if (std::count(encoded_tables_.begin(), encoded_tables_.end(), rule.GetContainer())) {
      encode(label, applied, rule.GetAlignTerm().GetSize());
    }
    scorer_.prepare({label, symbols, applied.gap_count, target_, links_, vectors_}, prepared_);
  }

  void encode(moses_ff::Label label, const moses_ff::AppliedRule& applied, size_t word_links) {
    rule_.label = label;
    rule_.source.clear();
    rule_.target.clear();
    rule_.links.assign(links_.begin(), links_.begin() + word_links);
    rule_symbols_.clear();
    const auto word = [&](moses_ff::Symbol symbol) {
      rule_symbols_.push_back(symbol);
      return moses_ff::word_symbol(rule_symbols_.size() - 1);
    };
    applied.for_each_symbol([&](uint32_t at, bool is_gap) {
      rule_.source.push_back(is_gap ? moses_ff::Symbol(moses_ff::kLabelX)
                                    : word(source_symbols_[at]));
    });
    for (const moses_ff::TargetSymbol& each : target_) {
      rule_.target.push_back(each.gap < 0 ? word(encoder_symbol(each.word)) : each.gap);
    }
    scorer_.encoder()->encode(rule_, rule_symbols_, vectors_);
  }

  moses_ff::Symbol encoder_symbol(moses_ff::Bytes word) const {
    return moses_ff::word_symbol(scorer_.encoder()->words().find(word));
  }

  const moses_ff::Scorer& scorer_;
  const std::vector<const PhraseDictionary*>& encoded_tables_;
  bool is_phrase_based_;
  FactorType target_factor_;
  uint32_t size_;
  std::vector<moses_ff::Symbol> source_symbols_;  // the encoder's
  std::unique_ptr<moses_ff::SentenceScorer> sentence_;
  moses_ff::HashMap<const char*> by_rule_;

  // Of the rule in hand.
  moses_ff::Span gaps_[moses_ff::kMaxGaps];
  std::vector<moses_ff::TargetSymbol> target_;
  std::vector<moses_ff::Link> links_;
  moses_ff::Rule rule_;
  std::vector<moses_ff::Symbol> rule_symbols_;
  std::string vectors_, prepared_;
};

}  // namespace Moses

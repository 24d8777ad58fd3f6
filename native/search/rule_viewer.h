// Shows a table's rules to the features.
#pragma once

#include "../features/grammar.h"

namespace moses_ff {

class RuleViewer {
 public:
  Slice<const Word*> start(const Grammar& grammar, size_t table, Slice<Symbol> source) {
    grammar_ = &grammar;
    table_ = table;
    source_.clear();
    gaps_.clear();
    for (Symbol symbol : source) {
      source_.push_back(is_gap(symbol) ? grammar.gap(symbol, gaps_.size())
                                       : grammar.word(table, symbol));
      if (is_gap(symbol)) gaps_.push_back(source_.back());
    }
    return source_;
  }

  // These two are valid until the next call.
  Slice<const Word*> target(const Rule& rule) {
    target_.clear();
    for (Symbol symbol : rule.target) {
      target_.push_back(is_gap(symbol) ? gaps_[symbol] : grammar_->word(table_, symbol));
    }
    return target_;
  }

  RuleView view(const Rule& rule) {
    target(rule);
    links_.clear();
    rule.for_each_link([&](uint8_t source, uint8_t target) { links_.push_back({source, target}); });
    return {static_cast<int>(table_),
            rule.label,
            static_cast<uint8_t>(gaps_.size()),
            source_,
            target_,
            links_,
            rule.scores,
            rule.vectors,
            &rule,
            rule.sparse};
  }

 private:
  const Grammar* grammar_;
  size_t table_;
  std::vector<const Word*> source_, gaps_, target_;
  std::vector<Link> links_;
};

}  // namespace moses_ff

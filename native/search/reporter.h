// Copies derivations out of the chart.
#pragma once

#include <deque>

#include "../common/buffer.h"
#include "best_derivations.h"
#include "edge_scorer.h"
#include "options.h"
#include "translation.h"

namespace moses_ff {

// Equal to the key that pruning/table_chunk.h gives the rule.
inline uint64_t text_key(const RuleView& rule) {
  RuleHash hash;
  for (const Word* word : rule.source) {
    hash.add_source(word->is_gap() ? kLabelX : hash_bytes(bytes_of(word->text)));
  }
  for (const Word* word : rule.target) {
    hash.add_target(word->is_gap() ? word->gap : hash_bytes(bytes_of(word->text)));
  }
  return hash.key();
}

class Reporter {
 public:
  Reporter(EdgeScorer& scorer, const SearchOptions& options, const Request& request,
           size_t score_count)
      : scorer_(scorer), options_(options), request_(request), sums_(score_count) {}

  void add(const Derivation& derivation) {
    append_words(derivation, true, result_.texts.emplace_back());
    if (request_.with_phrases) add_phrases(derivation);
    result_.totals.push_back(derivation.score);
    if (request_.with_derivations) result_.derivations.emplace_back();
    std::fill(sums_.begin(), sums_.end(), 0.0);
    add_steps(derivation);
    result_.scores.insert(result_.scores.end(), sums_.begin(), sums_.end());
  }

  void add_lattice(const Cell& whole) {
    std::vector<const Hypothesis*> waiting;
    for (const Stack* stack : whole) {
      for (size_t i = 0; stack && i < stack->size; ++i) waiting.push_back(&stack->hypotheses[i]);
    }
    while (!waiting.empty()) {
      const Hypothesis* hypothesis = waiting.back();
      waiting.pop_back();
      if (!is_new(hypothesis)) continue;
      for (const Edge& edge : *hypothesis) {
        if (is_new(edge.rule)) result_.lattice_rules.push_back(text_key(edge.rule->view));
        for (size_t gap = 0; gap < edge.cube->gap_count; ++gap) waiting.push_back(&edge.child(gap));
      }
    }
  }

  Translations finish() { return std::move(result_); }

 private:
  bool is_new(const void* thing) {
    return visited_.insert(finish_hash(reinterpret_cast<uintptr_t>(thing))).second;
  }

  void append_words(const Derivation& derivation, bool marks_unknown, std::string& text) const {
    const RuleView& rule = derivation.edge->rule->view;
    for (const Word* word : rule.target) {
      if (word->is_gap()) {
        append_words(*derivation.children[word->gap], marks_unknown, text);
      } else if (word->text != "<s>" && word->text != "</s>") {
        const bool is_unknown = marks_unknown && rule.table == RuleView::kUnknownWord;
        if (!text.empty()) text += ' ';
        if (is_unknown) text += options_.unknown_prefix;
        text += word->text;
        if (is_unknown) text += options_.unknown_suffix;
      }
    }
  }

  void add_phrases(const Derivation& derivation) {
    if (!is_new(&derivation)) return;
    if (derivation.edge->rule->view.label == kLabelX) {
      std::string phrase;
      append_words(derivation, false, phrase);
      if (!phrase.empty() && phrases_.insert(hash_bytes(phrase)).second) {
        result_.phrases.append("\t").append(phrase);
      }
    }
    for (size_t gap = 0; gap < derivation.edge->cube->gap_count; ++gap) {
      add_phrases(*derivation.children[gap]);
    }
  }

  void add_steps(const Derivation& derivation) {
    const Edge& edge = *derivation.edge;
    auto [known, is_new] = breakdown_of_.insert(finish_hash(reinterpret_cast<uintptr_t>(&edge)));
    if (is_new) known = &breakdowns_.emplace_back(scorer_.breakdown(edge));
    const std::vector<float>& scores = *known;
    for (size_t i = 0; i < scores.size(); ++i) sums_[i] += scores[i];
    if (request_.with_derivations) result_.derivations.back().push_back(step_of(edge, scores));
    if (request_.with_rule_keys) result_.used_rules.push_back(text_key(edge.rule->view));
    for (size_t gap = 0; gap < edge.cube->gap_count; ++gap) add_steps(*derivation.children[gap]);
  }

  static Step step_of(const Edge& edge, const std::vector<float>& scores) {
    const RuleView& rule = edge.rule->view;
    Step step{edge.cube->span,
              rule.table,
              rule.label,
              {},
              {},
              {},
              rule.vectors.str(),
              edge.ranked().future_score,
              scores};
    for (const Word* word : rule.source) step.source.emplace_back(word->text);
    for (const Word* word : rule.target) step.target.emplace_back(word->text);
    for (Link link : rule.links) step.links.emplace_back(link.source, link.target);
    return step;
  }

  EdgeScorer& scorer_;
  const SearchOptions& options_;
  const Request& request_;
  std::vector<double> sums_;
  HashMap<const std::vector<float>*> breakdown_of_;
  std::deque<std::vector<float>> breakdowns_;
  HashMap<bool> visited_, phrases_;
  Translations result_;
};

}  // namespace moses_ff

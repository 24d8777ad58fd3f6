// Copies derivations out of the chart.
#pragma once

#include "../common/buffer.h"
#include "../grammar/rule_line.h"
#include "best_derivations.h"
#include "edge_scorer.h"
#include "options.h"
#include "translation.h"

namespace moses_ff {

// Equal to the key that pruning/table_chunk.h gives the rule.
inline uint64_t text_key(const RuleView& rule) {
  RuleHash hash;
  for (const Word* word : rule.source) {
    hash.add_source(word->is_gap() ? kLabelX : hash_bytes(word->text));
  }
  for (const Word* word : rule.target) {
    hash.add_target(word->is_gap() ? word->gap : hash_bytes(word->text));
  }
  return hash.key();
}

class Reporter {
 public:
  Reporter(EdgeScorer& scorer, const SearchOptions& options, const Request& request,
           size_t score_count)
      : scorer_(scorer), options_(options), request_(request), sums_(score_count) {}

  void add(const Derivation& derivation) {
    append_words(derivation, result_.texts.emplace_back());
    result_.totals.push_back(derivation.score);
    if (request_.with_derivations) result_.derivations.emplace_back();
    std::fill(sums_.begin(), sums_.end(), 0.0);
    add_steps(derivation);
    result_.scores.insert(result_.scores.end(), sums_.begin(), sums_.end());
  }

  // Gives the last translation scores that belong to no rule, and a new total.
  void add_to_root(size_t first_score, Slice<float> scores, float total) {
    result_.totals.back() = total;
    std::copy(scores.begin(), scores.end(), result_.scores.end() - sums_.size() + first_score);
    if (!request_.with_derivations) return;
    Step root = result_.steps[result_.derivations.back()[0]];  // which others may share
    std::copy(scores.begin(), scores.end(), &root.scores[first_score]);
    result_.derivations.back()[0] = result_.steps.size();
    result_.steps.push_back(std::move(root));
  }

  void add_lattice(const Cell& whole) {
    HashMap<bool> is_added;
    for (const Hypothesis* hypothesis : hypotheses_under({&whole, 1})) {
      for (const Edge& edge : *hypothesis) {
        if (!is_added.insert(address_key(edge.rule)).second) continue;
        result_.lattice_rules.push_back(text_key(edge.rule->view));
      }
    }
  }

  void add_graph(Slice<Cell> cells) {
    std::vector<const Hypothesis*> hypotheses = hypotheses_under(cells);
    const auto place = [](const Hypothesis* each) {
      const Span span = (*each)[0].cube->span;
      return std::pair(span.end - span.begin, span.begin);
    };
    std::stable_sort(hypotheses.begin(), hypotheses.end(),
                     [&](auto* a, auto* b) { return place(a) < place(b); });
    HashMap<int32_t> numbers;  // of hypotheses' best edges, and of rules
    for (const Hypothesis* hypothesis : hypotheses) {
      const int32_t best = result_.graph.totals.size();
      numbers.insert(address_key(hypothesis)).first = best;
      for (const Edge& edge : *hypothesis) add_to_graph(edge, best, numbers);
    }
  }

  Translations finish(const std::vector<std::string>& unknown_words) {
    if (!result_.sparse_scores.empty()) result_.sparse_scores.resize(result_.texts.size());
    result_.unknown_words = unknown_words;
    return std::move(result_);
  }

 private:
  void add_to_graph(const Edge& edge, int32_t best, HashMap<int32_t>& numbers) {
    SearchGraph& graph = result_.graph;
    auto [rule, is_new] = numbers.insert(address_key(edge.rule));
    if (is_new) {
      rule = graph.rules.size();
      describe(edge, graph.rules.emplace_back());
      graph.rules.back().scores = scorer_.isolated_scores(edge);
    }
    const Span span = edge.cube->span;
    graph.edges.insert(graph.edges.end(), {rule, best, int32_t(span.begin), int32_t(span.end)});
    std::vector<float> scores = scorer_.breakdown(edge);
    for (size_t gap = 0; gap < edge.cube->gap_count; ++gap) {
      const size_t child = graph.edges.emplace_back(numbers.find(address_key(&edge.child(gap))));
      for (size_t i = 0; i < scores.size(); ++i)
        scores[i] += graph.scores[child * scores.size() + i];
    }
    graph.edges.insert(graph.edges.end(), kMaxGaps - edge.cube->gap_count, -1);
    graph.totals.push_back(edge.score);
    graph.scores.insert(graph.scores.end(), scores.begin(), scores.end());
  }

  void append_words(const Derivation& derivation, std::string& text) const {
    for_each_word(derivation, [&](std::string_view word, const RuleView& rule) {
      const bool is_unknown = rule.table == RuleView::kUnknownWord;
      if (!text.empty()) text += ' ';
      if (is_unknown) text += options_.unknown_prefix;
      text += word;
      if (is_unknown) text += options_.unknown_suffix;
    });
  }

  void add_steps(const Derivation& derivation) {
    const Edge& edge = *derivation.edge;
    auto [step, is_new] = step_of_.insert(address_key(&edge));
    if (is_new) {
      step = result_.steps.size();
      result_.steps.emplace_back().scores = scorer_.breakdown(edge);
      if (request_.with_derivations) describe(edge, result_.steps.back());
    }
    const std::vector<float>& scores = result_.steps[step].scores;
    for (size_t i = 0; i < scores.size(); ++i) sums_[i] += scores[i];
    if (request_.with_derivations) result_.derivations.back().push_back(step);
    for_each_sparse_score(view(edge.rule->view.sparse), [&](std::string_view name, float value) {
      result_.sparse_scores.resize(result_.texts.size());
      result_.sparse_scores.back()[{edge.rule->view.table, std::string(name)}] += value;
    });
    if (request_.with_rule_keys) result_.used_rules.push_back(text_key(edge.rule->view));
    for (size_t gap = 0; gap < edge.cube->gap_count; ++gap) add_steps(*derivation.children[gap]);
  }

  static void describe(const Edge& edge, Step& step) {
    const RuleView& rule = edge.rule->view;
    step.span = edge.cube->span;
    step.table = rule.table;
    step.label = rule.label;
    step.vectors = rule.vectors.str();
    step.future_score = edge.ranked().future_score;
    for (const Word* word : rule.source) step.source.emplace_back(word->text);
    for (const Word* word : rule.target) step.target.emplace_back(word->text);
    for (const Word* word : rule.target) step.target_gaps.push_back(word->gap);
    for (Link link : rule.links) step.links.emplace_back(link.source, link.target);
  }

  EdgeScorer& scorer_;
  const SearchOptions& options_;
  const Request& request_;
  std::vector<double> sums_;
  HashMap<uint32_t> step_of_;  // by edge
  Translations result_;
};

}  // namespace moses_ff

#include "chart.h"

namespace moses_ff {

Chart::Chart(const Grammar& grammar, RuleCache& rules, const std::vector<std::string>& words,
             const std::vector<SuppliedTranslation>& supplied, CubePruning& pruning,
             const CubePruning::Context& context)
    : rules_(rules),
      words_(words),
      supplied_(supplied),
      pruning_(pruning),
      context_(context),
      forces_(words.size(), Force::kCompetes),
      filled_(words.size()),
      cubes_(words.size() + 1) {
  for (const SuppliedTranslation& translation : supplied) {
    has_constraints_ |= translation.force == Force::kConstrains;
    for (size_t i = translation.span.begin; i < translation.span.end; ++i) {
      forces_[i] = std::max(forces_[i], translation.force);
    }
  }
  for (const Grammar::Table& table : grammar.tables()) {
    std::vector<Symbol> symbols;
    for (size_t i = 0; i < words.size(); ++i) {
      const uint32_t id =
          forces_[i] == Force::kExcludes ? kNoWord : table.rules->words().find(words[i]);
      symbols.push_back(word_symbol(id));
    }
    matchers_.emplace_back(matchers_.size(), table.max_span, std::move(symbols), filled_, *this);
  }
}

Cell Chart::parse(CubePruning::Effort effort) {
  for (begin_ = words_.size(); begin_-- > 0;) {
    last_end_ = begin_;
    for (Matcher& matcher : matchers_) matcher.match_from_word(begin_);
    add_local_rules();
    for (uint32_t end = begin_ + 1; end <= last_end_; ++end) {
      if (cubes_[end].empty()) continue;
      context_.interrupt();
      const Cell cell = pruning_.fill(fillings_.size(), cubes_[end], effort, context_);
      fillings_.push_back({context_.arena.copy<const Cube*>(cubes_[end]), cell});
      cubes_[end].clear();
      if (end - begin_ == words_.size()) return cell;
      for (const Label label : {kLabelX, kLabelS}) {
        if (!cell[label]) continue;
        const Filled filled{begin_, end, label, cell[label]};
        filled_[begin_][label].push_back(filled);
        for (Matcher& matcher : matchers_) matcher.match_from_gap(filled);
      }
    }
  }
  return {};
}

void Chart::add_match(RuleList rules, uint32_t end, const std::vector<Filled>& gaps) {
  if (has_constraints_) rules = within_constraints(rules, end, gaps);
  if (!rules.empty()) add_cube(rules, end, gaps);
}

RuleList Chart::within_constraints(RuleList rules, uint32_t end, const std::vector<Filled>& gaps) {
  const auto words_of_rule_in = [&](Span span) {
    const auto shared = [&](int from, int to) {
      return std::max(0, std::min<int>(to, span.end) - std::max<int>(from, span.begin));
    };
    int count = shared(begin_, end);
    for (const Filled& gap : gaps) count -= shared(gap.begin, gap.end);
    return uint32_t(count);
  };
  const auto meets = [&](const ChartRule& rule, Span span) {
    const Slice<const Word*> target = rules_.store().ready(rule).view.target;
    const auto is_same = [](const Word* word, const std::string& text) {
      return word->text == text;
    };
    return std::any_of(supplied_.begin(), supplied_.end(), [&](const SuppliedTranslation& each) {
      return each.span.begin == span.begin && each.span.end == span.end &&
             std::search(target.begin(), target.end(), each.words.begin(), each.words.end(),
                         is_same) != target.end();
    });
  };
  for (const SuppliedTranslation& each : supplied_) {
    const uint32_t count = each.force == Force::kConstrains ? words_of_rule_in(each.span) : 0;
    if (!count) continue;
    if (count < each.span.end - each.span.begin) return {};
    std::vector<ChartRule> kept;
    for (const ChartRule& rule : rules) {
      if (meets(rule, each.span)) kept.push_back(rule);
    }
    rules = context_.arena.copy<ChartRule>(kept);
  }
  return rules;
}

void Chart::add_cube(RuleList rules, uint32_t end, const std::vector<Filled>& gaps) {
  Cube* cube = context_.arena.make(Cube{rules, {begin_, end}, uint32_t(gaps.size()), {}, {}});
  for (size_t i = 0; i < gaps.size(); ++i) {
    cube->gap_spans[i] = {gaps[i].begin, gaps[i].end};
    cube->gaps[i] = gaps[i].filler;
  }
  cubes_[end].push_back(cube);
  last_end_ = std::max(last_end_, end);
}

// The rules that no table has: one for a word that none translates alone, and those supplied.
void Chart::add_local_rules() {
  const bool is_marker = begin_ == 0 || begin_ + 1 == words_.size();
  if (!is_marker && forces_[begin_] == Force::kCompetes && cubes_[begin_ + 1].empty()) {
    unknown_words_.push_back(words_[begin_]);
    const bool has_digit = words_[begin_].find_first_of("0123456789") != std::string::npos;
    const bool is_copied = !context_.options.drop_unknown || has_digit;
    add_local_rule(RuleView::kUnknownWord, begin_ + 1, {&words_[begin_], is_copied}, 0);
  }
  for (const SuppliedTranslation& translation : supplied_) {
    if (translation.span.begin != begin_) continue;
    add_local_rule(RuleView::kSupplied, translation.span.end, translation.words, translation.score);
  }
}

void Chart::add_local_rule(int table, uint32_t end, Slice<std::string> target, float score) {
  Arena& arena = context_.arena;
  const auto as_words = [&](Slice<std::string> texts) {
    std::vector<const Word*> words;
    for (const std::string& text : texts) words.push_back(arena.make(Word{text}));
    return arena.copy<const Word*>(words);
  };
  const bool is_copy = table == RuleView::kUnknownWord && !target.empty();
  const RuleView view{table,
                      kLabelX,
                      0,
                      as_words({&words_[begin_], end - begin_}),
                      as_words(target),
                      {arena.make(Link{0, 0}), is_copy},
                      {arena.make(score), table == RuleView::kSupplied},
                      {},
                      nullptr};
  add_cube({arena.make(rules_.make(view, arena)), 1}, end, {});
}

}  // namespace moses_ff

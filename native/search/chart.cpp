#include "chart.h"

namespace moses_ff {

Chart::Chart(const Grammar& grammar, RuleCache& rules, const std::vector<std::string>& words,
             const std::vector<SuppliedTranslation>& supplied, CubePruning& pruning,
             const CubePruning::Context& context)
    : grammar_(grammar),
      rules_(rules),
      words_(words),
      supplied_(supplied),
      pruning_(pruning),
      context_(context),
      is_reserved_(words.size()),
      constituents_(words.size() + 1),
      cubes_(words.size() + 1) {
  for (const SuppliedTranslation& translation : supplied) {
    if (!translation.exclusive) continue;
    for (size_t i = translation.span.begin; i < translation.span.end; ++i) is_reserved_[i] = true;
  }
  for (const Grammar::Table& table : grammar.tables()) {
    std::vector<Symbol>& symbols = symbols_.emplace_back();
    for (size_t i = 0; i < words.size(); ++i) {
      symbols.push_back(
          word_symbol(is_reserved_[i] ? kNoWord : table.rules->words().find(words[i])));
    }
  }
}

Cell Chart::parse() {
  Cell whole{};
  for (uint32_t begin = words_.size(); begin-- > 0;) {
    last_end_ = begin;
    match_from(begin, nullptr, kLabelX);
    add_local_rules(begin);
    for (uint32_t end = begin + 1; end <= last_end_; ++end) {
      if (cubes_[end].empty()) continue;
      context_.interrupt();
      const Cell cell = pruning_.fill(cubes_[end], context_);
      cubes_[end].clear();
      if (end - begin == words_.size()) whole = cell;
      for (const Label label : {kLabelX, kLabelS}) {
        if (!cell[label]) continue;
        constituents_[begin][label].push_back({end, cell[label]});
        match_from(begin, &constituents_[begin][label].back(), label);
      }
    }
  }
  return whole;
}

// Finds the rules that start with `first_gap`, or else with the word at `begin`.
void Chart::match_from(uint32_t begin, const Constituent* first_gap, Label label) {
  match_.cube.span.begin = begin;
  match_.cube.gap_count = 0;
  for (match_.table = 0; match_.table < grammar_.tables().size(); ++match_.table) {
    const size_t max_span = grammar_.tables()[match_.table].max_span;
    match_.furthest_end = max_span ? std::min(words_.size(), begin + max_span) : words_.size();
    if (first_gap) {
      extend_with_gap(kHashSeed, begin, label, {first_gap, 1});
    } else {
      extend_with_word(kHashSeed, begin);
    }
  }
}

void Chart::extend(uint64_t hash, uint32_t position) {
  if (position == match_.furthest_end) return;
  extend_with_word(hash, position);
  for (const Label label : {kLabelX, kLabelS}) {
    extend_with_gap(hash, position, label, constituents_[position][label]);
  }
}

void Chart::extend_with_word(uint64_t hash, uint32_t position) {
  const Symbol word = symbols_[match_.table][position];
  if (word == kUnknownSymbol) return;
  hash = extend_source_hash(hash, word);
  const PackedTable::Hint hint = grammar_.tables()[match_.table].rules->probe(hash);
  match_.source.push_back(word);
  add_cube(rules_of_match(hash, hint), position + 1);
  if (hint.extends) extend(hash, position + 1);
  match_.source.pop_back();
}

void Chart::extend_with_gap(uint64_t hash, uint32_t position, Label label,
                            Slice<Constituent> fillers) {
  Cube& cube = match_.cube;
  if (fillers.empty() || fillers[0].end > match_.furthest_end || cube.gap_count == kMaxGaps) return;
  hash = extend_source_hash(hash, label);
  const PackedTable::Hint hint = grammar_.tables()[match_.table].rules->probe(hash);
  if (!hint.has_rules && !hint.extends) return;
  match_.source.push_back(label);
  // A lone gap would be a rule for the cell that is already finished.
  const RuleList rules = match_.source.size() > 1 ? rules_of_match(hash, hint) : RuleList();
  const size_t gap = cube.gap_count++;
  for (const Constituent& filler : fillers) {
    if (filler.end > match_.furthest_end) break;
    cube.gaps[gap] = filler.stack;
    cube.gap_spans[gap] = {position, filler.end};
    add_cube(rules, filler.end);
    if (hint.extends) extend(hash, filler.end);
  }
  --cube.gap_count;
  match_.source.pop_back();
}

RuleList Chart::rules_of_match(uint64_t hash, PackedTable::Hint hint) {
  return hint.has_rules ? rules_.find(match_.table, match_.source, hash) : RuleList();
}

void Chart::add_cube(RuleList rules, uint32_t end) {
  if (rules.empty()) return;
  match_.cube.rules = rules;
  match_.cube.span.end = end;
  cubes_[end].push_back(context_.arena.make(match_.cube));
  last_end_ = std::max(last_end_, end);
}

// The rules that no table has: one for a word that none translates alone, and those supplied.
void Chart::add_local_rules(uint32_t begin) {
  const bool is_marker = begin == 0 || begin + 1 == words_.size();
  if (!is_marker && !is_reserved_[begin] && cubes_[begin + 1].empty()) {
    const bool has_digit = words_[begin].find_first_of("0123456789") != std::string::npos;
    const bool is_copied = !context_.options.drop_unknown || has_digit;
    add_local_rule(RuleView::kUnknownWord, {begin, begin + 1}, {&words_[begin], is_copied}, 0);
  }
  for (const SuppliedTranslation& translation : supplied_) {
    if (translation.span.begin != begin) continue;
    add_local_rule(RuleView::kSupplied, translation.span, translation.words, translation.score);
  }
}

void Chart::add_local_rule(int table, Span span, Slice<std::string> target, float score) {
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
                      as_words({&words_[span.begin], span.end - span.begin}),
                      as_words(target),
                      {arena.make(Link{0, 0}), is_copy},
                      {arena.make(score), 1},
                      {}};
  add_cube({arena.make(rules_.make(view, arena)), 1}, span.end);
}

}  // namespace moses_ff

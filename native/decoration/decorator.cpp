#include "decorator.h"

#include "../grammar/rule_line.h"

namespace moses_ff {
namespace {

// Gathers a chunk's rules, looks them up together, and hands out their vectors in the same order.
class Lookup {
 public:
  explicit Lookup(const Decoration* decoration)
      : batch_(decoration ? decoration->start_batch() : nullptr) {}

  void add(const Rule& rule, const std::vector<Symbol>& symbols) {
    batch_->add(rule, symbols);
    kinds_.push_back(rule.label == kLabelS ? kGlue : has_fillers(rule));
    if (has_fillers(rule)) survey_.add_shape(rule);
  }

  void run() {
    if (batch_) results_ = batch_->finish();
    for (size_t i = 0; i < results_.size(); ++i) {
      if (kinds_[i] == kGlue) continue;
      ++survey_.rules[kinds_[i]];
      survey_.found_rules[kinds_[i]] += results_[i].is_found;
    }
  }

  Bytes next() { return batch_ ? results_[next_++].vectors : Bytes(); }

  const Survey& survey() const { return survey_; }

 private:
  static constexpr int8_t kGlue = -1;

  std::unique_ptr<Decoration::Batch> batch_;
  std::vector<int8_t> kinds_;  // each rule's place in the survey's counts
  std::vector<Decoration::Result> results_;
  size_t next_ = 0;
  Survey survey_;
};

}  // namespace

void Survey::add_shape(const Rule& rule) {
  const size_t gaps = rule.gaps();
  most_source_symbols = std::max(most_source_symbols, rule.source.size());
  most_target_symbols = std::max(most_target_symbols, rule.target.size());
  most_gaps = std::max(most_gaps, gaps);
  has_wordless_side |= std::min(rule.source.size(), rule.target.size()) == gaps;
  has_unaligned_rule |= rule.links.empty() && rule.source.size() + rule.target.size() > 2 * gaps;
  for (size_t i = 1; i < rule.source.size(); ++i) {
    has_adjacent_source_gaps |= is_gap(rule.source[i - 1]) && is_gap(rule.source[i]);
  }
}

Decorator::Decorator(std::shared_ptr<const Decoration> decoration,
                     std::shared_ptr<const InputMatcher> input,
                     std::shared_ptr<const PackedTable> table)
    : decoration_(std::move(decoration)), input_(std::move(input)), table_(std::move(table)) {
  if (table_) extend(of_table_, table_->words());
}

void Decorator::extend(Symbols& symbols, const Vocabulary& words) const {
  if (decoration_) add_symbols(words, decoration_->words(), symbols.decoration);
  if (input_) add_symbols(words, input_->words(), symbols.input);
}

std::pair<Buffer, Survey> Decorator::text(std::string_view text, uint64_t first_line_number,
                                          bool is_phrase_based) const {
  std::vector<RuleLine> lines;
  Vocabulary words;
  Symbols symbols;
  Rule rule;
  Lookup lookup(decoration_.get());
  for_each_line(text, first_line_number, [&](Bytes text_of_line) {
    const RuleLine& line = lines.emplace_back(view(text_of_line));
    if (!decoration_ || line.is_empty()) return;
    line.read_sides(words, rule, is_phrase_based);
    extend(symbols, words);
    keeps(rule, symbols) ? lookup.add(rule, symbols.decoration) : lines.pop_back();
  });
  lookup.run();

  const std::string model_id = decoration_ ? decoration_->model_id() : "";
  Buffer out;
  out.reserve(2 * text.size());
  for (const RuleLine& line : lines) {
    line.write(model_id, line.is_empty() ? Bytes() : lookup.next(), out);
  }
  return {std::move(out), lookup.survey()};
}

std::pair<PackPiece, Survey> Decorator::pack(uint64_t begin, uint64_t end) const {
  Lookup lookup(decoration_.get());
  if (decoration_) {
    table_->scan(begin, end, [&](const Rule& rule) {
      if (keeps(rule, of_table_)) lookup.add(rule, of_table_.decoration);
    });
    lookup.run();
  }
  PieceEncoder encoder;
  table_->scan(begin, end, [&](Rule& rule) {
    if (!keeps(rule, of_table_)) return;
    rule.vectors = lookup.next();
    encoder.add(rule);
  });
  return {encoder.finish(), lookup.survey()};
}

}  // namespace moses_ff

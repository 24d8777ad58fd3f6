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
    counts_.push_back(rule.label == kLabelX && rule.gaps() > 0);
    if (counts_.back()) survey_.add(rule);
  }

  void run() {
    if (batch_) results_ = batch_->finish();
    for (size_t i = 0; i < results_.size(); ++i) {
      survey_.found_rules += counts_[i] && results_[i].is_found;
    }
  }

  Bytes next() { return batch_ ? results_[next_++].vectors : Bytes(); }

  const Survey& survey() const { return survey_; }

 private:
  std::unique_ptr<Decoration::Batch> batch_;
  std::vector<bool> counts_;  // in the survey
  std::vector<Decoration::Result> results_;
  size_t next_ = 0;
  Survey survey_;
};

}  // namespace

void Survey::add(const Rule& rule) {
  const size_t gaps = rule.gaps();
  ++gapped_rules;
  most_source_symbols = std::max(most_source_symbols, rule.source.size());
  most_target_symbols = std::max(most_target_symbols, rule.target.size());
  most_gaps = std::max(most_gaps, gaps);
  has_wordless_side |= std::min(rule.source.size(), rule.target.size()) == gaps;
  has_unaligned_rule |= rule.links.empty() && rule.source.size() + rule.target.size() > 2 * gaps;
  for (size_t i = 1; i < rule.source.size(); ++i) {
    has_adjacent_source_gaps |= is_gap(rule.source[i - 1]) && is_gap(rule.source[i]);
  }
}

std::pair<Buffer, Survey> decorate_text(const Decoration* decoration, std::string_view text,
                                        uint64_t first_line_number) {
  std::vector<RuleLine> lines;
  Vocabulary words;
  std::vector<Symbol> symbols;
  Rule rule;
  Lookup lookup(decoration);
  for_each_line(bytes_of(text), first_line_number, [&](Bytes text_of_line) {
    const RuleLine& line = lines.emplace_back(view(text_of_line));
    if (!decoration || line.is_empty()) return;
    line.read_sides(words, rule);
    add_symbols(words, decoration->words(), symbols);
    lookup.add(rule, symbols);
  });
  lookup.run();

  const std::string model_id = decoration ? decoration->model_id() : "";
  Buffer out;
  out.reserve(2 * text.size());
  for (const RuleLine& line : lines) {
    line.write(model_id, line.is_empty() ? Bytes() : lookup.next(), out);
  }
  return {std::move(out), lookup.survey()};
}

PackDecorator::PackDecorator(std::shared_ptr<const Decoration> decoration,
                             std::shared_ptr<const PackedTable> table)
    : decoration_(std::move(decoration)), table_(std::move(table)) {
  if (decoration_) add_symbols(table_->words(), decoration_->words(), symbols_);
}

std::pair<PackPiece, Survey> PackDecorator::decorate(uint64_t begin, uint64_t end) const {
  Lookup lookup(decoration_.get());
  if (decoration_) {
    table_->scan(begin, end, [&](const Rule& rule) { lookup.add(rule, symbols_); });
    lookup.run();
  }
  PieceEncoder encoder;
  table_->scan(begin, end, [&](Rule& rule) {
    rule.vectors = lookup.next();
    encoder.add(rule);
  });
  return {encoder.finish(), lookup.survey()};
}

}  // namespace moses_ff

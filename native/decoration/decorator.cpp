#include "decorator.h"

#include "../grammar/rule_line.h"

namespace moses_ff {
namespace {

// Extends `symbols` with the corpus's symbol for each further word of `words`.
void map_new_words(const Vocabulary& words, const Corpus& corpus, std::vector<Symbol>& symbols) {
  while (symbols.size() < words.size()) {
    symbols.push_back(word_symbol(corpus.words.find(words[symbols.size()])));
  }
}

// Gathers a chunk's rules, looks them up together, and hands out their vectors in the same order.
class Lookup {
 public:
  void add(const Rule& rule, const std::vector<Symbol>& corpus_symbols) {
    wanted_.push_back(rule.label == kLabelX && rule.gaps() > 0);
    if (!wanted_.back()) return;
    survey_.add(rule);
    keys_.push_back(rule_key(rule, [&](Symbol word) { return corpus_symbols[word - kFirstWord]; }));
  }

  void run(const FillerIndex& index) {
    vectors_ = index.mean_vectors(keys_, storage_);
    for (Bytes vectors : vectors_) survey_.found_rules += vectors.size > 0;
  }

  Bytes next() {
    const bool wanted = next_rule_ < wanted_.size() && wanted_[next_rule_++];
    return wanted ? vectors_[next_key_++] : Bytes();
  }

  const Survey& survey() const { return survey_; }

 private:
  std::vector<bool> wanted_;
  std::vector<uint64_t> keys_;
  Buffer storage_;
  std::vector<Bytes> vectors_;
  size_t next_rule_ = 0, next_key_ = 0;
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

std::pair<Buffer, Survey> decorate_text(const FillerIndex* index, std::string_view text,
                                        uint64_t first_line_number) {
  std::vector<RuleLine> lines;
  Vocabulary words;
  std::vector<Symbol> corpus_symbols;
  Rule rule;
  Lookup lookup;
  for_each_line(text, first_line_number, [&](std::string_view text_of_line) {
    const RuleLine& line = lines.emplace_back(text_of_line);
    if (!index || line.is_empty()) return;
    line.read_sides(words, rule);
    map_new_words(words, index->corpus(), corpus_symbols);
    lookup.add(rule, corpus_symbols);
  });
  if (index) lookup.run(*index);

  const std::string model_id = index ? index->model().id() : "";
  Buffer out;
  out.reserve(2 * text.size());
  for (const RuleLine& line : lines) {
    line.write(model_id, line.is_empty() ? Bytes() : lookup.next(), out);
  }
  return {std::move(out), lookup.survey()};
}

PackDecorator::PackDecorator(std::shared_ptr<const FillerIndex> index,
                             std::shared_ptr<const PackedTable> table)
    : index_(std::move(index)), table_(std::move(table)) {
  if (index_) map_new_words(table_->words(), index_->corpus(), corpus_symbols_);
}

std::pair<PackPiece, Survey> PackDecorator::decorate(uint64_t begin, uint64_t end) const {
  Lookup lookup;
  if (index_) {
    table_->scan(begin, end, [&](const Rule& rule) { lookup.add(rule, corpus_symbols_); });
    lookup.run(*index_);
  }
  PieceEncoder encoder;
  table_->scan(begin, end, [&](Rule& rule) {
    rule.vectors = lookup.next();
    encoder.add(rule);
  });
  return {encoder.finish(), lookup.survey()};
}

}  // namespace moses_ff

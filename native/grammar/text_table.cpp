#include "text_table.h"

#include "rule_line.h"

namespace moses_ff {
namespace {

PackPiece parse(std::string_view text, uint64_t first_line_number, int scores, bool is_phrase_based,
                Vocabulary& words, std::string& model_id) {
  PieceEncoder encoder;
  Rule rule;
  std::string vectors;
  for_each_line(text, first_line_number, [&](Bytes text_of_line) {
    const RuleLine line(view(text_of_line));
    if (line.is_empty()) return;
    line.read_sides(words, rule, is_phrase_based);
    line.read_numbers(rule);
    if (scores < 0) scores = rule.scores.size();
    if (rule.scores.size() != static_cast<size_t>(scores)) {
      throw InputError("the rule has " + std::to_string(rule.scores.size()) + " scores where " +
                       std::to_string(scores) + " are expected");
    }
    rule.vectors = Bytes();
    if (const auto& property = line.vector_property()) {
      if (model_id.empty()) model_id = property->model_id.str();
      if (model_id != view(property->model_id)) {
        throw InputError("the rules carry vectors of two models; decorate the table again");
      }
      property->decode(vectors);
      rule.vectors = vectors;
    }
    encoder.add(rule);
  });
  return encoder.finish();
}

}  // namespace

ParsedChunk::ParsedChunk(std::string_view text, uint64_t first_line_number, bool is_phrase_based,
                         int scores)
    : local_piece(parse(text, first_line_number, scores, is_phrase_based, words, model_id)) {}

void ParsedChunk::adopt(Vocabulary& table_words) {
  for (uint32_t id = 0; id < words.size(); ++id) {
    table_symbols.push_back(word_symbol(table_words.add(words[id])));
  }
}

}  // namespace moses_ff

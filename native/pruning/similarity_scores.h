// The two bilingual similarities of a table's rules. Any thread may call these.
#pragma once

#include "../grammar/decimal.h"
#include "../grammar/rule_line.h"
#include "../semantic/autoencoder/pair_similarity.h"
#include "table_chunk.h"

namespace moses_ff {

inline std::vector<float> similarities(const VectorModel& model, const TableChunk& chunk) {
  PairSimilarity similarity(model, chunk.table->words());
  std::vector<float> cosines;
  chunk.for_each([&](const Rule& rule) {
    cosines.resize(cosines.size() + 2);
    similarity.score(rule, &cosines[cosines.size() - 2]);
  });
  return cosines;
}

// Decoders take the logarithms of a table's scores, so it gets the cosines' exponentials.
inline std::array<float, 2> as_scores(PairSimilarity& similarity, const Rule& rule) {
  float cosines[2] = {};
  if (rule.label == kLabelX) similarity.score(rule, cosines);
  if (rule.scores.size() + 2 > kMaxScores)
    throw InputError("the table has too many scores already");
  if (!(std::abs(cosines[0]) + std::abs(cosines[1]) < 3)) {
    throw InputError("the vector model gives no cosine; is it damaged?");
  }
  return {std::exp(cosines[0]), std::exp(cosines[1])};
}

inline PackPiece pack_with_similarities(const VectorModel& model, const TableChunk& chunk) {
  PairSimilarity similarity(model, chunk.table->words());
  PieceEncoder encoder;
  chunk.for_each([&](Rule& rule) {
    for (float score : as_scores(similarity, rule)) {
      rule.scores.push_back(log_score(round_decimal(score)));
    }
    encoder.add(rule);
    rule.scores.resize(rule.scores.size() - 2);
  });
  return encoder.finish();
}

inline Buffer text_with_similarities(const VectorModel& model, std::string_view text,
                                     uint64_t first_line_number, bool is_phrase_based) {
  Vocabulary words;
  PairSimilarity similarity(model, words);
  Rule rule;
  Buffer out;
  for_each_line(text, first_line_number, [&](Bytes text_of_line) {
    const RuleLine line(view(text_of_line));
    if (line.is_empty()) return;
    line.read_sides(words, rule, is_phrase_based);
    line.read_numbers(rule);
    const std::array<float, 2> scores = as_scores(similarity, rule);
    line.write_with_scores({scores.data(), scores.size()}, out);
  });
  return out;
}

}  // namespace moses_ff

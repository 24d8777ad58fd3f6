// An extracted rule with its statistics, and its two forms: a line of text or a packed rule.
#pragma once

#include "../grammar/pack_writer.h"

namespace moses_ff {

struct ScoredRule {
  Rule rule;                            // without scores and count
  std::array<double, 4> probabilities;  // p(f|e), lex(f|e), p(e|f), lex(e|f)
  double target_count, source_count, joint_count;
};

class LineFormatter {
 public:
  explicit LineFormatter(const Vocabulary& words) : words_(words) {}
  void add(const ScoredRule& scored);
  Buffer finish() { return std::move(out_); }

 private:
  void put_side(const std::vector<Symbol>& side);

  const Vocabulary& words_;
  Buffer out_;
  std::vector<Link> links_;
};

// Rounds as the text would, so that packing directly and packing the text give the same rules.
class RulePacker {
 public:
  void add(ScoredRule& scored);
  PackPiece finish() { return encoder_.finish(); }

 private:
  PieceEncoder encoder_;
};

}  // namespace moses_ff

#include "scored_rule.h"

#include "../grammar/decimal.h"

namespace moses_ff {
namespace {

// Moses sorts links as strings, so 0-10 comes before 0-2.
void sort_as_text(std::vector<Link>& links) {
  const auto rank = [](int position) {
    return position < 10 ? position * 11 : position + position / 10 + 1;
  };
  std::sort(links.begin(), links.end(), [&](Link a, Link b) {
    return rank(a.source) * 256 + rank(a.target) < rank(b.source) * 256 + rank(b.target);
  });
}

char* put(char* at, std::string_view text) { return std::copy(text.begin(), text.end(), at); }

char* put_position(char* at, int position) {
  static_assert(kMaxSymbols <= 100);
  if (position >= 10) *at++ = '0' + position / 10;
  *at++ = '0' + position % 10;
  return at;
}

char* put_number(char* at, double value) { return put(print_decimal(at, value), " "); }

}  // namespace

void LineFormatter::put_side(const std::vector<Symbol>& side) {
  for (Symbol symbol : side) {
    const std::string_view text =
        is_gap(symbol) ? std::string_view("[X][X]") : words_[symbol - kFirstWord];
    out_.commit(put(put(out_.reserve(text.size() + 1), text), " "));
  }
  out_.append("[X] ||| ");
}

void LineFormatter::add(const ScoredRule& scored) {
  put_side(scored.rule.source);
  put_side(scored.rule.target);
  links_.clear();
  scored.rule.for_each_link(
      [&](uint8_t source, uint8_t target) { links_.push_back({source, target}); });
  sort_as_text(links_);

  char* at = out_.reserve(8 * (kMaxDecimalSize + 1) + 6 * links_.size() + 16);
  for (double probability : scored.probabilities) at = put_number(at, probability);
  at = put(at, "||| ");
  for (Link link : links_) {
    at = put(put_position(at, link.source), "-");
    at = put(put_position(at, link.target), " ");
  }
  at = put(at, "||| ");
  for (double count : {scored.target_count, scored.source_count, scored.joint_count}) {
    at = put_number(at, count);
  }
  out_.commit(put(at, "||| |||\n"));
}

void RulePacker::add(ScoredRule& scored) {
  Rule& rule = scored.rule;
  rule.scores.resize(scored.probabilities.size());
  for (size_t i = 0; i < rule.scores.size(); ++i) {
    rule.scores[i] = log_score(round_decimal(scored.probabilities[i]));
  }
  rule.count = round_decimal(scored.joint_count);
  sort_as_text(rule.links);
  encoder_.add(rule);
}

}  // namespace moses_ff

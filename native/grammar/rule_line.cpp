#include "rule_line.h"

#include <cfloat>

namespace moses_ff {
namespace {

constexpr std::string_view kPropertyOpening = "{{SemanticVectors ";
constexpr std::string_view kEmptyField = " |||";

[[noreturn]] void refuse(std::string_view before, std::string_view word, std::string_view after) {
  throw InputError(std::string(before) + "'" + std::string(word) + "'" + std::string(after));
}

bool is_bracketed(std::string_view word) { return word.front() == '[' && word.back() == ']'; }

[[noreturn]] void refuse_label(std::string_view word) {
  refuse("", word,
         " is not a label that can stand here. Syntactic labels are not supported: gaps are [X][X] "
         "or [X][S], and sides end with [X] or [S]. In words, escape [ and ] as &#91; and &#93;");
}

void require_short(const std::vector<Symbol>& side) {
  if (side.size() > kMaxSymbols) {
    throw InputError("a side has more than " + std::to_string(kMaxSymbols) + " symbols");
  }
}

void read_phrase(std::string_view text, Vocabulary& words, std::vector<Symbol>& side) {
  side.clear();
  for (std::string_view word; !(word = take_word(text)).empty();) {
    if (is_bracketed(word)) refuse("", word, " is a label, but the table began as phrase-based");
    side.push_back(kFirstWord + words.add(word));
  }
  require_short(side);
}

// Reads a side, with each gap as its label, and returns the left-hand label that ends it.
Label read_side(std::string_view text, Vocabulary& words, std::vector<Symbol>& side) {
  side.clear();
  std::string_view word = take_word(text);
  for (std::string_view next; !(next = take_word(text)).empty(); word = next) {
    if (!is_bracketed(word)) {
      side.push_back(kFirstWord + words.add(word));
    } else if (word == "[X][X]" || word == "[X][S]") {
      side.push_back(word[4] == 'X' ? kLabelX : kLabelS);
    } else {
      refuse_label(word);
    }
  }
  require_short(side);
  if (word == "[X]" || word == "[S]") return word[1] == 'X' ? kLabelX : kLabelS;
  if (!word.empty() && is_bracketed(word)) refuse_label(word);
  throw InputError("each side must end with a label such as [X], as in the table's first rule");
}

bool take_position(std::string_view& text, size_t& position) {
  size_t digits = 0;
  for (position = 0; digits < text.size() && digits < 6; ++digits) {
    if (text[digits] < '0' || text[digits] > '9') break;
    position = position * 10 + (text[digits] - '0');
  }
  text.remove_prefix(digits);
  return digits > 0;
}

// Keeps the links between terminals, and numbers the target's gaps by the others.
void read_links(std::string_view text, Rule& rule) {
  const size_t gaps = rule.gaps();
  if (gaps > kMaxGaps) throw InputError("more than " + std::to_string(kMaxGaps) + " gaps");
  rule.links.clear();
  std::array<size_t, kMaxGaps> target_of_gap;
  target_of_gap.fill(kMaxSymbols);
  bool gaps_agree = std::count_if(rule.target.begin(), rule.target.end(), is_gap) == long(gaps);
  for (std::string_view word; !(word = take_word(text)).empty();) {
    std::string_view rest = word;
    size_t source, target;
    if (!take_position(rest, source) || rest.substr(0, 1) != "-" ||
        !take_position(rest = rest.substr(1), target) || !rest.empty()) {
      refuse("", word, " is not a link such as 0-1");
    }
    if (source >= rule.source.size() || target >= rule.target.size()) {
      refuse("the link ", word, " points past the end of the rule");
    }
    if (!is_gap(rule.source[source]) && !is_gap(rule.target[target])) {
      rule.links.push_back({static_cast<uint8_t>(source), static_cast<uint8_t>(target)});
    } else if (rule.source[source] == rule.target[target]) {
      size_t& known = target_of_gap[std::count_if(&rule.source[0], &rule.source[source], is_gap)];
      gaps_agree &= known == kMaxSymbols || known == target;
      known = target;
    } else {
      gaps_agree = false;
    }
  }
  if (rule.links.size() > kMaxSymbols * kMaxSymbols) throw InputError("too many links");
  for (size_t gap = 0; gap < gaps; ++gap) {
    const size_t target = target_of_gap[gap];
    if (target == kMaxSymbols || std::count(&target_of_gap[0], &target_of_gap[gap], target)) {
      gaps_agree = false;
    } else {
      rule.target[target] = gap;
    }
  }
  if (!gaps_agree) {
    throw InputError("the alignment must link each source gap to one target gap with its label");
  }
}

}  // namespace

RuleLine::RuleLine(std::string_view line) : line_(line) {
  if (std::all_of(line.begin(), line.end(), is_blank)) return;
  for (size_t start = 0, from = 0; field_count_ < kFields;) {
    const size_t bar = line.find('|', from);
    if (bar != line.npos && line.substr(bar, 3) != "|||") {
      if (field_count_ <= kTargetSide) {
        throw InputError("a word contains '|'. Factors are not supported; escape it as &#124;");
      }
      from = bar + 1;
      continue;
    }
    fields_[field_count_++] = line.substr(start, bar - start);
    if (bar == line.npos) break;
    start = from = bar + 3;
  }
  if (field_count_ <= kScores) {
    throw InputError("not a rule; expected source ||| target ||| scores ||| alignment");
  }
  find_vector_property();
}

void RuleLine::find_vector_property() {
  const std::string_view properties = fields_[kProperties];
  const size_t opening = properties.find(kPropertyOpening);
  if (opening == properties.npos) return;
  const size_t value = opening + kPropertyOpening.size();
  const size_t closing = properties.find("}}", value);
  VectorProperty::require(closing != properties.npos);
  property_.emplace(properties.substr(value, closing - value));

  size_t begin = properties.data() + opening - line_.data();
  const size_t end = properties.data() + closing + 2 - line_.data();
  if (line_[begin - 1] == ' ') --begin;
  // The added fields must stay if anything has since been written after them.
  const size_t added = property_->added_fields * kEmptyField.size();
  if (end == line_.size() && added <= begin &&
      line_.substr(begin - added, added).find_first_not_of(kEmptyField) == line_.npos) {
    begin -= added;
  } else {
    property_->added_fields = 0;
  }
  decoration_ = line_.substr(begin, end - begin);
}

void RuleLine::read_sides(Vocabulary& words, Rule& rule, bool is_phrase_based) const {
  if (is_phrase_based) {
    read_phrase(fields_[kSourceSide], words, rule.source);
    read_phrase(fields_[kTargetSide], words, rule.target);
    rule.label = kLabelX;
  } else {
    if (read_side(fields_[kSourceSide], words, rule.source) != kLabelX) refuse_label("[S]");
    rule.label = read_side(fields_[kTargetSide], words, rule.target);
  }
  if (rule.source.empty()) throw InputError("the source side is empty");
  read_links(fields_[kAlignment], rule);
}

void RuleLine::read_numbers(Rule& rule) const {
  rule.scores.clear();
  double value;
  std::string_view text = fields_[kScores];
  for (std::string_view word; !(word = take_word(text)).empty();) {
    if (!parse_decimal(word, value)) refuse("the score ", word, " is not a number");
    if (value < 0) refuse("the score ", word, " is negative; scores are probabilities, not logs");
    rule.scores.push_back(log_score(value));
  }
  if (rule.scores.size() > kMaxScores) {
    throw InputError("more than " + std::to_string(kMaxScores) + " scores");
  }
  text = fields_[kCounts];
  take_word(text);
  take_word(text);
  const std::string_view joint = take_word(text);
  rule.count = !joint.empty() && parse_decimal(joint, value) && value > 0
                   ? std::min<double>(value, FLT_MAX)
                   : 0;
  text = fields_[kSparse];
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  rule.sparse = Bytes();
  for_each_sparse_score(text, [&](auto, float) { rule.sparse = text; });
}

void RuleLine::write(std::string_view model_id, Bytes vectors, Buffer& out) const {
  const std::string_view last = field_count_ ? fields_[field_count_ - 1] : line_;
  const std::string_view cut = property_ ? decoration_ : last.substr(last.size());
  char* at = out.reserve(line_.size() + model_id.size() + Base64::encoded_size(vectors.size) + 64);
  const auto put = [&](std::string_view text) { at = std::copy(text.begin(), text.end(), at); };
  put(line_.substr(0, cut.data() - line_.data()));
  if (vectors.size) {
    const int added_fields = property_ ? property_->added_fields : kFields - field_count_;
    for (int i = 0; i < added_fields; ++i) put(kEmptyField);
    *at++ = ' ';
    put(kPropertyOpening);
    put(model_id);
    *at++ = ' ';
    at = Base64::get().encode(vectors, at);
    if (added_fields) *at++ = ' ', *at++ = '0' + added_fields;
    put("}}");
  }
  put(line_.substr(cut.data() + cut.size() - line_.data()));
  *at++ = '\n';
  out.commit(at);
}

void RuleLine::write_with_scores(Slice<float> probabilities, Buffer& out) const {
  size_t end = fields_[kScores].data() + fields_[kScores].size() - line_.data();
  while (is_blank(line_[end - 1])) --end;
  out.append(line_.substr(0, end));
  for (float probability : probabilities) {
    out.append(" ");
    out.commit(print_decimal(out.reserve(kMaxDecimalSize), probability));
  }
  out.append(line_.substr(end));
  out.append("\n");
}

}  // namespace moses_ff

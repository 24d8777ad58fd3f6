// Reads the lines of a Moses hierarchical rule table:
//
//   source [X] ||| target [X] ||| scores ||| alignment ||| counts ||| sparse ||| properties
//
// Faults are InputErrors; for_each_line puts the line number in front.
#pragma once

#include <array>
#include <optional>

#include "../common/buffer.h"
#include "../common/text.h"
#include "decimal.h"
#include "rule.h"
#include "vector_property.h"

namespace moses_ff {

inline bool is_blank(char c) { return c == ' ' || c == '\t'; }

// Removes and returns the first word of `text`, which is empty if there is none.
inline std::string_view take_word(std::string_view& text) {
  const char* at = text.data();
  const char* const end = at + text.size();
  while (at != end && is_blank(*at)) ++at;
  const char* const start = at;
  while (at != end && !is_blank(*at)) ++at;
  text = std::string_view(at, end - at);
  return std::string_view(start, at - start);
}

// Calls visit(name, value) for each. As in Moses, they end at a name without a number.
template <class Visit>
void for_each_sparse_score(std::string_view text, Visit visit) {
  double value;
  for (std::string_view name; !(name = take_word(text)).empty();) {
    if (!parse_decimal(take_word(text), value)) return;
    visit(name, static_cast<float>(value));
  }
}

class RuleLine {
 public:
  explicit RuleLine(std::string_view line);

  // Tables may have blank lines, which hold no rule.
  bool is_empty() const { return field_count_ == 0; }

  // Fills source, target, label and links, adding new words to `words`. The sides of a phrase-based
  // table have no labels.
  void read_sides(Vocabulary& words, Rule& rule, bool is_phrase_based) const;

  // Fills scores, count and sparse.
  void read_numbers(Rule& rule) const;

  const std::optional<VectorProperty>& vector_property() const { return property_; }

  // Writes the line and its end with these vectors in place of any that it has. With no vectors,
  // that is the line as it was before it was decorated.
  void write(std::string_view model_id, Bytes vectors, Buffer& out) const;

  // Writes the line and its end with further probabilities after its own.
  void write_with_scores(Slice<float> probabilities, Buffer& out) const;

 private:
  enum Field { kSourceSide, kTargetSide, kScores, kAlignment, kCounts, kSparse, kProperties };
  static constexpr int kFields = 7;

  void find_vector_property();

  std::string_view line_;
  std::array<std::string_view, kFields> fields_;
  int field_count_ = 0;
  std::optional<VectorProperty> property_;
  std::string_view decoration_;  // the property and whatever else decorating added
};

}  // namespace moses_ff

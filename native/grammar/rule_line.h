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
#include "rule.h"
#include "vector_property.h"

namespace moses_ff {

inline bool is_blank(char c) { return c == ' ' || c == '\t'; }

class RuleLine {
 public:
  explicit RuleLine(std::string_view line);

  // Tables may have blank lines, which hold no rule.
  bool is_empty() const { return field_count_ == 0; }

  // Fills source, target, label and links, adding new words to `words`. The sides of a phrase-based
  // table have no labels.
  void read_sides(Vocabulary& words, Rule& rule, bool is_phrase_based = false) const;

  // Fills scores and count.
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

// Parses one sentence bottom-up, matching rules without dotted items (Sennrich 2014).
//
// Start positions run from right to left, so every cell to the right of a start is finished. One
// walk down the table's source sides then finds each rule that begins with the start's word, or
// with a cell that has just been filled, and files it under the position where it ends.
#pragma once

#include "cube_pruning.h"

namespace moses_ff {

class Chart {
 public:
  // `words` has <s> and </s>.
  Chart(const Grammar& grammar, RuleCache& rules, const std::vector<std::string>& words,
        const std::vector<SuppliedTranslation>& supplied, CubePruning& pruning,
        const CubePruning::Context& context);

  // Returns the cell of the whole sentence.
  Cell parse();

 private:
  struct Constituent {
    uint32_t end;
    const Stack* stack;
  };

  // The part of a source side that has been matched.
  struct Match {
    size_t table;
    uint32_t furthest_end;  // that the table's span limit allows
    std::vector<Symbol> source;
    Cube cube;
  };

  void match_from(uint32_t begin, const Constituent* first_gap, Label label);
  void extend(uint64_t hash, uint32_t position);
  void extend_with_word(uint64_t hash, uint32_t position);
  void extend_with_gap(uint64_t hash, uint32_t position, Label label, Slice<Constituent> fillers);
  RuleList rules_of_match(uint64_t hash, PackedTable::Hint hint);
  void add_cube(RuleList rules, uint32_t end);

  void add_local_rules(uint32_t begin);
  void add_local_rule(int table, Span span, Slice<std::string> target, float score);

  const Grammar& grammar_;
  RuleCache& rules_;
  const std::vector<std::string>& words_;
  const std::vector<SuppliedTranslation>& supplied_;
  CubePruning& pruning_;
  const CubePruning::Context& context_;

  std::vector<bool> is_reserved_;             // by position, for an exclusive translation
  std::vector<std::vector<Symbol>> symbols_;  // by table and position
  std::vector<std::array<std::vector<Constituent>, kLabels>> constituents_;  // by start and label
  std::vector<std::vector<const Cube*>> cubes_;  // of the current start, by end
  uint32_t last_end_ = 0;                        // of those cubes
  Match match_;
};

}  // namespace moses_ff

// Parses one sentence bottom-up: start positions from right to left, and widths rising in each.
#pragma once

#include "../grammar/rule_matcher.h"
#include "cube_pruning.h"

namespace moses_ff {

class Chart {
 public:
  // `words` has <s> and </s>.
  Chart(const Grammar& grammar, RuleCache& rules, const std::vector<std::string>& words,
        const std::vector<SuppliedTranslation>& supplied, CubePruning& pruning,
        const CubePruning::Context& context);

  struct Filling {
    Slice<const Cube*> cubes;
    Cell cell;
  };

  // Returns the cell of the whole sentence.
  Cell parse(CubePruning::Effort effort);

  // In the order of filling. The last is the whole sentence's, if the rules can cover it.
  const std::vector<Filling>& fillings() const { return fillings_; }

  // Those that no rule translates alone, in the order of parsing.
  const std::vector<std::string>& unknown_words() const { return unknown_words_; }

 private:
  using Matcher = RuleMatcher<Chart, const Stack*>;
  using Filled = Constituent<const Stack*>;
  using Force = SuppliedTranslation::Force;
  friend Matcher;

  SideMatch<RuleList> look_up(size_t table, const std::vector<Symbol>& source, uint64_t hash) {
    return rules_.find(table, source, hash);
  }
  void add_match(RuleList rules, uint32_t end, const std::vector<Filled>& gaps);

  void add_cube(RuleList rules, uint32_t end, const std::vector<Filled>& gaps);
  RuleList within_constraints(RuleList rules, uint32_t end, const std::vector<Filled>& gaps);

  void add_local_rules();
  void add_local_rule(int table, uint32_t end, Slice<std::string> target, float score);

  RuleCache& rules_;
  const std::vector<std::string>& words_;
  const std::vector<SuppliedTranslation>& supplied_;
  CubePruning& pruning_;
  const CubePruning::Context& context_;

  std::vector<Force> forces_;  // by position, of the translations supplied for it
  bool has_constraints_ = false;
  std::vector<std::string> unknown_words_;
  Constituents<const Stack*> filled_;
  std::vector<Matcher> matchers_;
  std::vector<Filling> fillings_;
  uint32_t begin_ = 0;                           // the current start
  std::vector<std::vector<const Cube*>> cubes_;  // from there, by end
  uint32_t last_end_ = 0;                        // of those cubes
};

}  // namespace moses_ff

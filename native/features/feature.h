// The decoder's feature interface. Its hooks mirror Moses' by name and meaning.
//
// A Feature is shared by all threads and knows no weights. Whatever it keeps for one sentence lives
// in the SentenceScorer that initialize_for_input returns. Hooks add to `scores`, which has size()
// values.
#pragma once

#include <string_view>

#include "../common/arena.h"
#include "../semantic/scorer.h"

namespace moses_ff {

class Grammar;

// A symbol of a rule.
struct Word {
  bool is_gap() const { return gap >= 0; }

  std::string_view text;
  uint32_t id = kNoWord;  // among Grammar::words(), if it is from a table
  int gap = -1;           // its number in source order
};

struct RuleView {
  static constexpr int kUnknownWord = -1, kSupplied = -2;

  int table;  // its index, or one of the above
  Label label;
  uint8_t gaps;
  Slice<const Word*> source, target;
  Slice<Link> links;  // of the gaps too
  Slice<float> table_scores;
  Bytes vectors;
  const Rule* stored;  // as its table holds it; null once the rule is prepared, or if none does
  Bytes sparse = {};
};

class Feature {
 public:
  virtual ~Feature() = default;

  virtual size_t size() const { return 1; }

  // Which hooks to call. A state's size is a multiple of eight.
  virtual bool uses_isolation() const { return false; }
  virtual bool has_estimate() const { return false; }
  virtual bool uses_source_context() const { return false; }
  virtual size_t state_size() const { return 0; }

  // False if evaluate_in_isolation reads only a rule's table, label, gaps, table scores and the
  // size of its target. If no feature reads more, rules are ranked with nothing else filled in.
  virtual bool reads_words_in_isolation() const { return uses_isolation(); }

  // Several models may share a feature, if they have the same tables.
  virtual void load(const Grammar&) {}

  // For what depends on the rule alone. It counts before table-limit is applied.
  virtual void evaluate_in_isolation(const RuleView&, float* /*scores*/) const {}

  // A guess from a rule's target, never above zero, at what evaluate_when_applied will add to the
  // first score. It ranks rules and is not part of any score. If it is below `floor`, any value
  // between the two will do.
  virtual float estimate(Slice<const Word*> /*target*/, float /*floor*/) const { return 0; }

  // Work to do once for a rule, when the search first applies it. It gives AppliedRule::prepared.
  virtual const void* prepare(const RuleView&, Arena&) const { return nullptr; }

  virtual std::unique_ptr<SentenceScorer> initialize_for_input(const Input&) const {
    return nullptr;
  }
};

}  // namespace moses_ff

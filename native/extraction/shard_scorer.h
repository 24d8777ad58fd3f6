// The steps of extraction that turn one shard's occurrences into rules. Any thread may call these.
#pragma once

#include <memory>

#include "counts.h"
#include "scored_rule.h"
#include "text_order.h"

namespace moses_ff {

// All links of a rule's word lie inside the rule. So the word's share of a lexical weight depends
// only on where in the corpus it stands, and these arrays have one for each position.
struct LexicalFactors {
  std::vector<double> source, target;
};

// moses_ff/grammar/limits.py documents these.
struct Cutoffs {
  double min_count, min_count_hierarchical, min_inverse_score, min_direct_score;
};

class ShardScorer {
 public:
  ShardScorer(std::shared_ptr<const Corpus> corpus, std::vector<double> source_factors,
              std::vector<double> target_factors, const Cutoffs& cutoffs)
      : corpus_(std::move(corpus)),
        lexical_{std::move(source_factors), std::move(target_factors)},
        cutoffs_(cutoffs),
        order_(*corpus_) {}

  struct Tally {
    Buffer rules;   // in the order of the table, and lacking only their target sides' counts
    Parts targets;  // the hashes of those, in that order within each part
    CountBins bins;
    uint64_t rule_count;
  };
  // The occurrences must come in the order of the corpus. More `slices` take less memory, as the
  // rules are counted in so many passes.
  Tally tally(Bytes occurrences, size_t parts, size_t slices) const;

  // `target_counts` answers Tally::targets. `discounts` are factors for joint counts by bin; counts
  // past the last stay whole.
  Buffer text(Bytes rules, const std::vector<Bytes>& target_counts,
              const std::vector<double>& discounts) const;
  PackPiece pack(Bytes rules, const std::vector<Bytes>& target_counts,
                 const std::vector<double>& discounts) const;

 private:
  bool may_stay(Count joint, Count source, bool has_gaps) const;
  void spell(const Placement& direct, const Placement& inverse, ScoredRule& scored) const;
  template <class Sink>
  void score(Bytes rules, std::vector<Bytes> target_counts, const std::vector<double>& discounts,
             Sink& sink) const;

  std::shared_ptr<const Corpus> corpus_;
  LexicalFactors lexical_;
  Cutoffs cutoffs_;
  TextOrder order_;
};

}  // namespace moses_ff

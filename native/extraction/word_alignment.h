// Chooses among the word alignments that one rule was seen with, as Moses does.
#pragma once

#include "../grammar/placement.h"

namespace moses_ff {

// Replaces `links` with those between the placement's terminals, by target and then source.
void read_links(const Corpus& corpus, const Placement& placement, std::vector<Link>& links);

class AlignmentVote {
 public:
  // The occurrences that stand for the rule in each direction.
  struct Winners {
    Placement direct, inverse;
  };

  explicit AlignmentVote(const Corpus& corpus) : corpus_(corpus) {}

  // Occurrences come in corpus order, each with its fractional count.
  void add(const Placement& placement, float count);

  // Also starts the next vote.
  Winners decide();

 private:
  struct Candidate {
    Placement example;
    std::vector<Link> links;
    uint32_t last_sentence;
    std::vector<float> sentence_counts;
    float total;
  };

  const Candidate& best() const;

  const Corpus& corpus_;
  std::vector<Candidate> candidates_;  // the first `used_`; the rest keep their memory
  size_t used_ = 0;
  std::vector<Link> links_;
};

}  // namespace moses_ff

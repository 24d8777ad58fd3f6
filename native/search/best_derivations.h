// The exact best derivations of a finished chart, found lazily (Huang and Chiang 2005).
//
// For a distinct list, every hypothesis drops the derivations whose words it has already given:
// they could only lead to repeats. So no factor has to be guessed, and the list is never short
// while the chart holds another translation.
#pragma once

#include <deque>

#include "../common/interrupt.h"
#include "../common/yield.h"
#include "hypergraph.h"
#include "translation.h"

namespace moses_ff {

struct Derivation {
  const Edge* edge;
  float score;
  std::array<const Derivation*, kMaxGaps> children;
  Yield yield;
};

// Calls visit(word, its rule) for each word of the translation.
template <class Visit>
void for_each_word(const Derivation& derivation, const Visit& visit) {
  const RuleView& rule = derivation.edge->rule->view;
  for (const Word* word : rule.target) {
    if (word->is_gap()) {
      for_each_word(*derivation.children[word->gap], visit);
    } else if (!is_marker(word->text)) {
      visit(word->text, rule);
    }
  }
}

class BestDerivations {
 public:
  BestDerivations(bool distinct, Arena& arena, const Interrupt& interrupt)
      : distinct_(distinct), arena_(arena), interrupt_(interrupt) {}

  // Up to `count`, best first.
  std::vector<const Derivation*> of(const Cell& cell, size_t count);

 private:
  struct Candidate {
    bool operator<(const Candidate& other) const { return score < other.score; }

    float score;
    std::array<uint32_t, kMaxGaps> ranks;
    const Edge* edge;
  };

  struct Progress {
    std::vector<const Derivation*> found;
    std::vector<Candidate> queue;  // a heap
    Candidate last;                // whose successors are not queued yet
    bool is_started = false, is_exhausted = false;
    HashMap<bool> yields;
  };

  const Derivation* nth(const Hypothesis& hypothesis, size_t rank);
  void advance(const Hypothesis& hypothesis, Progress& progress);
  void queue_successors(Progress& progress);
  Derivation build(const Candidate& candidate);

  bool distinct_;
  Arena& arena_;
  const Interrupt& interrupt_;
  HashMap<Progress*> progress_of_;
  std::deque<Progress> progress_;
};

}  // namespace moses_ff

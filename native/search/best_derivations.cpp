#include "best_derivations.h"

#include <queue>

#include "../common/buffer.h"

namespace moses_ff {

std::vector<const Derivation*> BestDerivations::of(const Cell& cell, size_t count) {
  struct Next {
    bool operator<(const Next& other) const {
      return score != other.score ? score < other.score : order > other.order;
    }

    float score;
    size_t order;
    const Hypothesis* hypothesis;
    size_t rank;
  };
  std::priority_queue<Next> queue;
  for (const Stack* stack : cell) {
    for (size_t i = 0; stack && i < stack->size; ++i) {
      queue.push({stack->scores[i], queue.size(), &stack->hypotheses[i], 0});
    }
  }

  std::vector<const Derivation*> best;
  HashMap<bool> yields;
  while (!queue.empty()) {
    interrupt_();
    Next next = queue.top();
    queue.pop();
    const Derivation* derivation = nth(*next.hypothesis, next.rank);
    if (!distinct_ || yields.insert(derivation->yield.key()).second) {
      best.push_back(derivation);
    }
    if (best.size() == count) break;
    if (const Derivation* following = nth(*next.hypothesis, ++next.rank)) {
      next.score = following->score;
      queue.push(next);
    }
  }
  return best;
}

// Null if the hypothesis has no more than `rank` derivations.
const Derivation* BestDerivations::nth(const Hypothesis& hypothesis, size_t rank) {
  auto [slot, is_new] = progress_of_.insert(address_key(&hypothesis));
  Progress& progress = is_new ? *(slot = &progress_.emplace_back()) : *slot;
  if (is_new) {
    progress.last = {hypothesis[0].score, {}, &hypothesis[0]};
    progress.found.push_back(arena_.make(build(progress.last)));
  }
  while (progress.found.size() <= rank && !progress.is_exhausted) advance(hypothesis, progress);
  return rank < progress.found.size() ? progress.found[rank] : nullptr;
}

void BestDerivations::advance(const Hypothesis& hypothesis, Progress& progress) {
  std::vector<Candidate>& queue = progress.queue;
  if (!std::exchange(progress.is_started, true)) {
    for (size_t i = 1; i < hypothesis.size(); ++i) {
      queue.push_back({hypothesis[i].score, {}, &hypothesis[i]});
    }
    std::make_heap(queue.begin(), queue.end());
    if (distinct_) progress.yields.insert(progress.found[0]->yield.key());
  }
  queue_successors(progress);
  progress.is_exhausted = queue.empty();
  if (progress.is_exhausted) return;
  std::pop_heap(queue.begin(), queue.end());
  progress.last = queue.back();
  queue.pop_back();
  const Derivation derivation = build(progress.last);
  if (!distinct_ || progress.yields.insert(derivation.yield.key()).second) {
    progress.found.push_back(arena_.make(derivation));
  }
}

// A rank may only rise while all later ones are 0, which reaches each combination exactly once.
void BestDerivations::queue_successors(Progress& progress) {
  const Candidate from = progress.last;
  for (size_t gap = from.edge->cube->gap_count; gap-- > 0;) {
    const Hypothesis& filler = from.edge->child(gap);
    if (const Derivation* worse = nth(filler, from.ranks[gap] + 1)) {
      Candidate next = from;
      next.score += worse->score - nth(filler, next.ranks[gap]++)->score;
      progress.queue.push_back(next);
      std::push_heap(progress.queue.begin(), progress.queue.end());
    }
    if (from.ranks[gap]) break;
  }
}

Derivation BestDerivations::build(const Candidate& candidate) {
  Derivation derivation{candidate.edge, candidate.score, {}, {}};
  for (size_t gap = 0; gap < candidate.edge->cube->gap_count; ++gap) {
    derivation.children[gap] = nth(candidate.edge->child(gap), candidate.ranks[gap]);
  }
  if (!distinct_) return derivation;
  for (const Word* word : candidate.edge->rule->view.target) {
    derivation.yield.append(word->is_gap() ? derivation.children[word->gap]->yield
                                           : Yield(word->text));
  }
  return derivation;
}

}  // namespace moses_ff

#include "cube_pruning.h"

#include <limits>

namespace moses_ff {
namespace {

// What a step along each axis of a cube adds to the hash of a point.
constexpr uint64_t kRuleStep = 0x9e3779b97f4a7c15;
constexpr uint64_t kGapSteps[kMaxGaps] = {0xb7e151628aed2a6b, 0x6a09e667f3bcc909,
                                          0xbb67ae8584caa73b, 0x3c6ef372fe94f82b};

}  // namespace

Cell CubePruning::fill(uint32_t cell, Slice<const Cube*> cubes, Effort effort,
                       const Context& context) {
  candidates_.clear();
  scored_rules_.clear();
  queue_.clear();
  queued_.clear();
  group_of_state_.clear();
  for (std::vector<Group>& groups : groups_) groups.clear();

  queue_corners(cubes, effort.cube_limit, context.scorer);
  std::array<float, kLabels> best_score;
  best_score.fill(-std::numeric_limits<float>::infinity());
  for (size_t pops = 1; !queue_.empty(); ++pops) {
    const uint32_t popped = index_of(queue_.pop());
    const Edge& edge = candidates_[popped].edge;
    if (edge.score < effort.floor && pops > 1) break;
    const Label label = edge.rule->view.label;
    best_score[label] = std::max(best_score[label], edge.score);
    const bool is_in_beam = edge.score >= best_score[label] - context.options.beam;
    if (is_in_beam && edge.score != -INFINITY) recombine(popped, label);
    if (pops == effort.pop_limit) break;
    if (pops % 4096 == 0) context.interrupt();
    push_neighbours(popped, context.scorer);
  }
  return {build_stack(cell, kLabelX, context), build_stack(cell, kLabelS, context)};
}

void CubePruning::queue_corners(Slice<const Cube*> cubes, size_t limit, EdgeScorer& scorer) {
  const auto queue = [&](size_t i) {
    Edge corner{cubes[i], nullptr, 0, {}, 0};
    const uint32_t scored = score_rule(corner, scorer);
    candidates_.push_back({corner, scored, 0, finish_hash(i + 1), 0});
    queue_newest(scorer);
  };
  if (!limit || cubes.size() <= limit) {
    for (size_t i = 0; i < cubes.size(); ++i) queue(i);
    return;
  }
  ranking_.clear();
  for (size_t i = 0; i < cubes.size(); ++i)
    ranking_.push_back(ranked(corner_estimate(cubes[i]), i));
  std::partial_sort(ranking_.begin(), ranking_.begin() + limit, ranking_.end(), std::greater());
  for (size_t i = 0; i < limit; ++i) queue(index_of(ranking_[i]));
}

void CubePruning::push_neighbours(uint32_t candidate, EdgeScorer& scorer) {
  const Edge from = candidates_[candidate].edge;
  const Cube& cube = *from.cube;
  if (from.rule_index + 1 < cube.rules.size()) {
    if (Candidate* next = neighbour(candidate, kRuleStep)) {
      ++next->edge.rule_index;
      const uint32_t earlier = next->scored_rule;
      if (!scored_rules_[earlier].next) {
        const uint32_t scored = score_rule(next->edge, scorer);
        scored_rules_[earlier].next = scored;
      }
      next->scored_rule = scored_rules_[earlier].next;
      next->edge.rule = scored_rules_[next->scored_rule].rule;
      queue_newest(scorer);
    }
  }
  for (size_t gap = 0; gap < cube.gap_count; ++gap) {
    if (from.hypotheses[gap] + 1 == cube.gaps[gap]->size) continue;
    if (Candidate* next = neighbour(candidate, kGapSteps[gap])) {
      ++next->edge.hypotheses[gap];
      queue_newest(scorer);
    }
  }
}

// A new copy of the candidate for the caller to move by that step; null if one has been there.
CubePruning::Candidate* CubePruning::neighbour(uint32_t candidate, uint64_t step) {
  if (!queued_.insert(candidates_[candidate].point + step).second) return nullptr;
  candidates_.push_back(candidates_[candidate]);
  candidates_.back().point += step;
  return &candidates_.back();
}

uint32_t CubePruning::score_rule(Edge& edge, EdgeScorer& scorer) {
  const float score = scorer.rule_score(edge);
  scored_rules_.push_back({edge.rule, score, 0});
  return scored_rules_.size() - 1;
}

void CubePruning::queue_newest(EdgeScorer& scorer) {
  const size_t index = candidates_.size() - 1, state_size = scorer.state_size();
  if (states_.size() < (index + 1) * state_size) states_.resize(2 * (index + 1) * state_size);
  Candidate& newest = candidates_.back();
  newest.state_hash = scorer.complete(newest.edge, scored_rules_[newest.scored_rule].score,
                                      states_.data() + index * state_size);
  newest.edge.cube->best_score = std::max(newest.edge.cube->best_score, newest.edge.score);
  queue_.push(ranked(newest.edge.score, index));
}

void CubePruning::recombine(uint32_t candidate, Label label) {
  auto [group_index, is_new] = group_of_state_.insert(candidates_[candidate].state_hash);
  if (is_new) {
    group_index = groups_[label].size();
    groups_[label].push_back({candidate, candidate, 1});
    return;
  }
  Group& group = groups_[label][group_index];
  candidates_[candidate].next_in_state = std::exchange(group.first, candidate);
  ++group.size;
  if (candidates_[candidate].edge.score > candidates_[group.best].edge.score) {
    group.best = candidate;
  }
}

const Stack* CubePruning::build_stack(uint32_t cell, Label label, const Context& context) {
  const std::vector<Group>& groups = groups_[label];
  if (groups.empty()) return nullptr;
  ranking_.clear();
  for (size_t i = 0; i < groups.size(); ++i) {
    ranking_.push_back(ranked(candidates_[groups[i].best].edge.score, i));
  }
  if (const size_t limit = context.options.stack_size; limit && ranking_.size() > limit) {
    std::nth_element(ranking_.begin(), ranking_.begin() + limit, ranking_.end(), std::greater());
    ranking_.resize(limit);
  }
  std::sort(ranking_.begin(), ranking_.end(), std::greater());

  const size_t size = ranking_.size(), state_size = context.scorer.state_size();
  float* scores = context.arena.allocate<float>(size);
  char* states = context.arena.allocate<char>(size * state_size);
  Hypothesis* hypotheses = context.arena.allocate<Hypothesis>(size);
  for (size_t i = 0; i < size; ++i) {
    const Group& group = groups[index_of(ranking_[i])];
    const size_t edge_count = context.keep_all_edges ? group.size : 1;
    Edge* edges = context.arena.allocate<Edge>(edge_count);
    edges[0] = candidates_[group.best].edge;
    for (uint32_t filled = 1, at = group.first; filled < edge_count;
         at = candidates_[at].next_in_state) {
      if (at != group.best) edges[filled++] = candidates_[at].edge;
    }
    scores[i] = edges[0].score;
    std::copy_n(states_.data() + group.best * state_size, state_size, states + i * state_size);
    hypotheses[i] = {edges, edge_count};
  }
  return context.arena.make(
      Stack{static_cast<uint32_t>(size), scores, states, hypotheses, cell, label});
}

}  // namespace moses_ff

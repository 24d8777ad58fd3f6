#include "guided_search.h"

namespace moses_ff {
namespace {

using Fillings = std::vector<Chart::Filling>;

constexpr CubePruning::Effort kFirstEffort{4, 20};
constexpr float kMargin = 14;  // in natural logarithms of the language model

// Of the pop limit. Cells of the glue rules are few, and most search errors are made in them.
constexpr float kPhraseShare = 0.5, kGlueShare = 2;

// A cube that was tried only at its corner, or not at all, may hide better points.
float inside_estimate(const Cube* cube, float cell_best) {
  return std::max(cube->best_score, std::min(corner_estimate(cube), cell_best));
}

// By cell, less the best total.
std::vector<float> outside_scores(const Fillings& first, float margin) {
  std::vector<float> outside(first.size(), -INFINITY);
  outside.back() = -best_of(first.back().cell);
  for (size_t cell = first.size(); cell-- > 0;) {
    const float best = best_of(first[cell].cell);
    if (outside[cell] + best < -margin) continue;
    for (const Cube* cube : first[cell].cubes) {
      const float total = outside[cell] + inside_estimate(cube, best);
      for (size_t gap = 0; gap < cube->gap_count; ++gap) {
        float& of_gap = outside[cube->gaps[gap]->cell];
        of_gap = std::max(of_gap, total - cube->gaps[gap]->scores[0]);
      }
    }
  }
  return outside;
}

// Points the cube's gaps at the new stacks. False if one of those is empty.
bool refill_gaps(Cube& cube, const std::vector<Cell>& cells) {
  for (size_t gap = 0; gap < cube.gap_count; ++gap) {
    cube.gaps[gap] = cells[cube.gaps[gap]->cell][cube.gaps[gap]->label];
    if (!cube.gaps[gap]) return false;
  }
  return true;
}

Cell search_again(const Fillings& first, float margin, CubePruning& pruning,
                  const CubePruning::Context& context) {
  const std::vector<float> outside = outside_scores(first, margin);
  std::vector<Cell> cells(first.size());
  std::vector<const Cube*> cubes;
  for (size_t cell = 0; cell < first.size(); ++cell) {
    const float floor = -margin - outside[cell], best = best_of(first[cell].cell);
    if (!(best >= floor)) continue;
    context.interrupt();
    cubes.clear();
    for (const Cube* old : first[cell].cubes) {
      Cube cube = *old;
      if (inside_estimate(old, best) >= floor && refill_gaps(cube, cells)) {
        cubes.push_back(context.arena.make(cube));
      }
    }
    const float share = (first[cell].cell[kLabelS] ? kGlueShare : kPhraseShare) *
                        std::min(1.0f, (best - floor) / margin);
    const size_t pops = std::max<size_t>(kFirstEffort.pop_limit, share * context.options.pop_limit);
    cells[cell] = pruning.fill(cell, cubes, {pops, context.options.rule_limit, floor}, context);
  }
  return cells.back();
}

}  // namespace

Cell guided_search(Chart& chart, float lm_weight, CubePruning& pruning,
                   const CubePruning::Context& context) {
  const Cell first = chart.parse(kFirstEffort);
  if (!std::isfinite(best_of(first))) return {};
  const Cell second = search_again(chart.fillings(), kMargin * lm_weight, pruning, context);
  return best_of(second) >= best_of(first) ? second : first;
}

}  // namespace moses_ff

// Och's exact line search. Along weights + step * direction each translation's score is a line, so
// BLEU changes only at the corners of each sentence's upper envelope.
#pragma once

#include <numeric>
#include <utility>

#include "pool.h"

namespace moses_ff {

class LineSearch {
 public:
  // Finds the best step in [-1, 1], the middle of its interval, and returns it with its BLEU.
  static std::pair<double, double> best_step(const Pool& pool, const Weights& weights,
                                             const Weights& direction) {
    LineSearch search;
    for (const Candidates& candidates : pool.sentences()) {
      search.add_envelope(candidates, weights, direction);
    }
    return search.sweep();
  }

 private:
  // A narrower interval may be rounding, and would not survive writing the weights down.
  static constexpr double kNarrowestInterval = 1e-5;

  struct Corner {
    double step;
    const BleuStatistics* before;
    const BleuStatistics* after;
  };

  double height(uint32_t line, double step) const {
    return intercepts_[line] + step * slopes_[line];
  }

  void add_envelope(const Candidates& candidates, const Weights& weights,
                    const Weights& direction) {
    candidates.score(weights, intercepts_);
    candidates.score(direction, slopes_);
    lines_.resize(candidates.size());
    std::iota(lines_.begin(), lines_.end(), 0);
    const uint32_t first = highest(lines_.size(), -1);
    total_.add(candidates.statistics(first));
    add_corners(candidates, first, highest(lines_.size(), 1), lines_.size());
  }

  // Among the first `count` of `lines_`; of equal lines, the earliest.
  uint32_t highest(size_t count, double step) const {
    uint32_t best = 0;
    double top = -HUGE_VAL;
    for (size_t i = 0; i < count; ++i) {
      const double value = height(lines_[i], step);
      if (value >= top && (value > top || lines_[i] < best)) top = value, best = lines_[i];
    }
    return best;
  }

  // Any line on the envelope between `left` and `right` passes above their crossing. That test
  // discards most lines at once, where the usual method would sort them all.
  void add_corners(const Candidates& candidates, uint32_t left, uint32_t right, size_t count) {
    if (left == right) return;
    const double closing = double(slopes_[right]) - slopes_[left];
    const double crossing =
        closing > 0 ? (double(intercepts_[left]) - intercepts_[right]) / closing : 0;
    const double floor = std::max(height(left, crossing), height(right, crossing));
    const size_t above =
        std::partition(lines_.begin(), lines_.begin() + count,
                       [&](uint32_t line) { return height(line, crossing) > floor; }) -
        lines_.begin();
    if (!above) {
      corners_.push_back({std::clamp(crossing, -1.0, 1.0), &candidates.statistics(left),
                          &candidates.statistics(right)});
      return;
    }
    const uint32_t middle = highest(above, crossing);
    add_corners(candidates, left, middle, above);
    add_corners(candidates, middle, right, above);
  }

  std::pair<double, double> sweep() {
    std::sort(corners_.begin(), corners_.end(),
              [](const Corner& a, const Corner& b) { return a.step < b.step; });
    double best_step = 0, best_bleu = -1, begin = -1;
    const auto consider_interval = [&](double end) {
      if (end - begin >= kNarrowestInterval) {
        const double step = (begin + end) / 2, bleu = total_.bleu();
        if (bleu > best_bleu || (bleu == best_bleu && std::abs(step) < std::abs(best_step))) {
          best_step = step;
          best_bleu = bleu;
        }
      }
      begin = end;
    };
    for (const Corner& corner : corners_) {
      consider_interval(corner.step);
      total_.add(*corner.before, -1);
      total_.add(*corner.after);
    }
    consider_interval(1);
    return {best_step, best_bleu};
  }

  std::vector<float> intercepts_, slopes_;
  std::vector<uint32_t> lines_;
  std::vector<Corner> corners_;
  BleuStatistics total_;  // at step -1, until the sweep moves it along
};

}  // namespace moses_ff

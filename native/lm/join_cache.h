// Joins the language-model states of two adjacent pieces of a translation.
//
// A chart joins the same boundary words again and again, and each time KenLM would probe a table
// far larger than the processor's cache. So results are remembered by the edges that meet.
#pragma once

#include "../common/arena.h"
#include "../common/hash.h"
#include "lm/left.hh"

namespace moses_ff {

// KenLM's left and right state, each by a hash and a pointer, so that joining copies little.
struct Fragment {
  explicit Fragment(const lm::ngram::ChartState* state) : left(&state->left), right(&state->right) {
    // The last pointer identifies all the leading words.
    const uint64_t words = left->length ? left->pointers[left->length - 1] : 0;
    left_hash = finish_hash(mix(mix(kHashSeed, left->length), words)) << 1 | left->full;
    right_hash = mix(kHashSeed, right->length);
    for (int i = 0; i < right->length; ++i) right_hash = mix(right_hash, right->words[i]);
  }

  // Whether words to the left can change nothing past the left state, nor the right state.
  bool is_closed() const { return left_hash & 1; }
  uint64_t hash() const { return mix(left_hash, right_hash); }

  const lm::ngram::Left* left;
  const lm::ngram::Right* right;
  uint64_t left_hash, right_hash;
};

// For one sentence, on one thread.
template <class Model>
class JoinCache {
 public:
  explicit JoinCache(const Model& model) : model_(model), entries_(kSize) {}

  // Appends `next` to `joined`, and returns the change in log10 probability.
  float append(Fragment& joined, const Fragment& next) {
    const uint64_t outer_left = joined.is_closed() ? 0 : joined.left_hash;
    const uint64_t outer_right = next.is_closed() ? 0 : next.right_hash;
    const uint64_t key =
        mix(joined.right_hash + 3 * next.left_hash, 5 * outer_left + 7 * outer_right) | 1;
    Entry& entry = entries_[key >> (64 - kBits)];
    if (entry.key != key) entry = compute(key, joined, next);
    const Fragment& left = joined.is_closed() ? joined : *entry.result;
    const Fragment& right = next.is_closed() ? next : *entry.result;
    joined.left = left.left;
    joined.left_hash = left.left_hash;
    joined.right = right.right;
    joined.right_hash = right.right_hash;
    return entry.change;
  }

 private:
  static constexpr int kBits = 12;
  static constexpr size_t kSize = 1 << kBits;

  struct Entry {
    uint64_t key = 0;
    float change;
    const Fragment* result;  // null if both pieces were closed
  };

  Entry compute(uint64_t key, const Fragment& first, const Fragment& second) {
    lm::ngram::ChartState state;
    lm::ngram::RuleScore<Model> scorer(model_, state);
    scorer.BeginNonTerminal({*first.left, *first.right});
    scorer.NonTerminal({*second.left, *second.right});
    const float change = scorer.Finish();
    if (first.is_closed() && second.is_closed()) return {key, change, nullptr};
    return {key, change, results_.make(Fragment(results_.make(state)))};
  }

  const Model& model_;
  std::vector<Entry> entries_;  // a later one replaces an earlier one
  Arena results_;
};

}  // namespace moses_ff

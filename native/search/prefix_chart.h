// Reads a finished chart from left to right: after some first words of a translation, which words
// can follow, and what is the best that a whole translation can then score?
//
// This is Earley's parser, run best first over the target sides of the chart's edges. Scores are
// relative to the best derivation, so they only ever fall, and the first way found to any point is
// the best one.
#pragma once

#include "../common/max_heap.h"
#include "best_derivations.h"

namespace moses_ff {

class PrefixChart {
 public:
  struct Item;

  struct NextWord {
    std::string_view text;
    float score;
    const Item* items;  // that wait for it
  };

  // What can follow one prefix.
  struct Column {
    Slice<NextWord> words;       // best first
    const Derivation* finished;  // the best that gives just the prefix, if any does
    float finished_score;
  };

  explicit PrefixChart(Arena& arena) : arena_(arena) {}

  // A column leaves out what scores less than `floor`.
  Column start(const Cell& whole, float floor);
  Column after(const NextWord& word, float floor);

 private:
  // A hypothesis that some items want next, after one prefix.
  struct Prediction {
    float score;            // of the best of them
    Item *waiting, *last;   // best first
    uint32_t completed_in;  // the last column in which one of its edges ended
    const Derivation* completion;
  };

  void predict(const Hypothesis& hypothesis, Prediction* origin);
  bool advance(const Item& item, const Derivation* filler);
  Item& queue(const Item& item, float score);
  Column close();
  void expect_gap(Item& item, int gap);
  void expect_word(Item& item, std::string_view word);
  void complete(const Item& item);

  Arena& arena_;

  // Of the column that is being made.
  uint32_t column_ = 0;
  float floor_ = 0;
  std::vector<Item*> items_;
  MaxHeap queue_;
  HashMap<Prediction*> predictions_;
  HashMap<uint32_t> index_of_word_;
  std::vector<NextWord> words_;
  const Derivation* finished_ = nullptr;
  float finished_score_ = 0;
};

}  // namespace moses_ff

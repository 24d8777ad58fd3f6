// A second search, in which the rescorer chooses among the derivations of a finished chart.
//
// It is a beam search from left to right, a piece of a word at each step, over just the words that
// the chart allows. A prefix is worth the chart's best derivation that begins with it, plus the
// rescorer's opinion so far. Those that reach an end are then read from right to left as well.
#pragma once

#include "../features/rescorer_feature.h"
#include "prefix_chart.h"

namespace moses_ff {

struct Rescored {
  const Derivation* derivation;
  rescorer::Scores scores;
  float total;
};

class Rescoring {
 public:
  Rescoring(const rescorer::Transformer& model, const rescorer::Scores& weights,
            const rescorer::Sentence& source, Arena& arena, const Interrupt& interrupt);

  // Up to `count`, filled up from `listed`, the chart's own best. The first does not depend on
  // `count`, so one of those that would outrank it is left out.
  std::vector<Rescored> best(const Cell& whole, const std::vector<const Derivation*>& listed,
                             size_t count, size_t beam_size);

 private:
  using State = rescorer::Reading::State;

  struct Prefix {
    State state;                        // before `unread[0]`, or after it once it is in the beam
    const PrefixChart::NextWord* word;  // the last
    Slice<rescorer::Piece> unread;      // of that word
    float rescored;                     // the weighted scores so far
    float total() const { return word->score + rescored; }
  };

  std::vector<const Derivation*> search(const Cell& whole, size_t beam_size);
  void add_words(State state, float rescored, const PrefixChart::Column& column);
  void add_piece(Prefix prefix);
  Slice<rescorer::Piece> pieces_of(std::string_view word);
  std::vector<Rescored> scored(const std::vector<const Derivation*>& derivations);

  const rescorer::Transformer& model_;
  rescorer::Scores weights_;
  float unit_;  // of a log probability during the search, where forward stands for both
  rescorer::Reading reading_;
  Arena& arena_;
  const Interrupt& interrupt_;
  HashMap<Slice<rescorer::Piece>> pieces_;
  std::vector<Prefix> longer_;
};

}  // namespace moses_ff

// How often a rule's sides share a sentence pair, and Fisher's test of that (Johnson et al. 2007).
// A side is in a sentence if all its runs of words are.
#pragma once

#include "sentence_index.h"
#include "table_chunk.h"

namespace moses_ff {

// The columns of Cooccurrence::of().
const std::vector<std::string> kCooccurrenceNames = {"source_sentences", "target_sentences",
                                                     "joint_sentences",  "significance",
                                                     "source_chance",    "rarest_word"};

class Fisher {
 public:
  explicit Fisher(size_t pairs);

  // −ln of the chance that sides in so many sentences share at least `joint` of them.
  double significance(int64_t source, int64_t target, int64_t joint) const;

 private:
  int64_t pairs_;
  std::vector<double> log_factorials_;
};

class Cooccurrence {
 public:
  // `words` is the vocabulary of the tables to come.
  Cooccurrence(std::shared_ptr<const Corpus> corpus, const Vocabulary& words,
               const Interrupt& interrupt);

  // A row for each rule. Any thread may call this.
  std::vector<float> of(const TableChunk& chunk) const;

 private:
  class Side;

  std::shared_ptr<const Corpus> corpus_;
  SentenceIndex sources_, targets_;
  Fisher fisher_;
  std::vector<Symbol> symbols_;
};

}  // namespace moses_ff

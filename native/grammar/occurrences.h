// The one enumeration of rule occurrences, which extraction and decoration share.
//
// An occurrence is a phrase pair with smaller ones cut out of it as gaps. It takes twelve bytes,
// and its words stay in the corpus until a Placement spells them out.
#pragma once

#include <array>
#include <memory>

#include "../common/interrupt.h"
#include "corpus.h"

namespace moses_ff {

// moses_ff/grammar/limits.py documents these and checks their ranges.
struct Limits {
  int max_span;
  int max_symbols_source;
  int max_symbols_target;
  int min_hole_source;
  int min_hole_target;
  int min_words;
  int max_nonterminals;
  int max_scope;
  bool adjacent_source_gaps;
  bool allow_unaligned;
};

// Two spans [begin, end) that no link leaves and at least one joins.
struct PhrasePair {
  int source_size() const { return source_end - source_begin; }
  int target_size() const { return target_end - target_begin; }

  uint32_t sentence;
  uint16_t source_begin, source_end, target_begin, target_end;
  uint16_t linked_words;  // on the source side
};

struct Occurrence {
  uint32_t parent;                      // a phrase pair's index
  std::array<uint16_t, kMaxGaps> gaps;  // in source order, as distances from it; 0 for none
};

class Occurrences {
 public:
  Occurrences(std::shared_ptr<const Corpus> corpus, const Limits& limits,
              const Interrupt& interrupt);

  const Corpus& corpus() const { return *corpus_; }
  const std::vector<PhrasePair>& pairs() const { return pairs_; }

  // A block is a unit of work: the pairs [block_begin(i), block_begin(i + 1)) of whole sentences.
  size_t block_count() const { return block_starts_.size() - 1; }
  uint32_t block_begin(size_t block) const { return block_starts_[block]; }

  // Replaces `found` with every rule that the phrase pair `parent` gives within the limits.
  void enumerate(uint32_t parent, std::vector<Occurrence>& found) const;

 private:
  void add_pairs(uint32_t sentence);

  std::shared_ptr<const Corpus> corpus_;
  Limits limits_;
  std::vector<PhrasePair> pairs_;  // each before all that it contains
  std::vector<uint32_t> block_starts_{0};
};

// An occurrence in its sentence.
class Placement {
 public:
  Placement(const Occurrences& all, const Occurrence& occurrence)
      : corpus_(all.corpus()), parent_(all.pairs()[occurrence.parent]) {
    for (; gap_count_ < kMaxGaps && occurrence.gaps[gap_count_]; ++gap_count_) {
      gaps_[gap_count_] = &parent_ + occurrence.gaps[gap_count_];
    }
  }

  const PhrasePair& parent() const { return parent_; }

  // These call visit(symbol, its first position in the sentence).
  template <class Visit>
  void for_each_source(Visit visit) const {
    const Slice<Symbol> words = corpus_.source.sentence(parent_.sentence);
    size_t at = parent_.source_begin;
    for (size_t gap = 0; gap < gap_count_; at = gaps_[gap++]->source_end) {
      for (; at < gaps_[gap]->source_begin; ++at) visit(words[at], at);
      visit(Symbol{kLabelX}, at);
    }
    for (; at < parent_.source_end; ++at) visit(words[at], at);
  }

  template <class Visit>
  void for_each_target(Visit visit) const {
    const Slice<Symbol> words = corpus_.target.sentence(parent_.sentence);
    for (size_t at = parent_.target_begin;;) {
      size_t stop = parent_.target_end, next = kMaxGaps;
      for (size_t gap = 0; gap < gap_count_; ++gap) {
        const size_t begin = gaps_[gap]->target_begin;
        if (begin >= at && begin < stop) stop = begin, next = gap;
      }
      for (; at < stop; ++at) visit(words[at], at);
      if (next == kMaxGaps) return;
      visit(static_cast<Symbol>(next), at);
      at = gaps_[next]->target_end;
    }
  }

  // Equal for occurrences of one rule; see rule_key.
  uint64_t key() const {
    uint64_t source = kHashSeed, target = kHashSeed;
    for_each_source([&](Symbol symbol, size_t) { source = mix(source, symbol); });
    for_each_target([&](Symbol symbol, size_t) { target = mix(target, symbol); });
    return mix(finish_hash(source), target);
  }

 private:
  const Corpus& corpus_;
  const PhrasePair& parent_;
  const PhrasePair* gaps_[kMaxGaps];
  size_t gap_count_ = 0;
};

// The key of this rule's placements, given a function from its words to the corpus's symbols.
template <class InCorpus>
uint64_t rule_key(const Rule& rule, InCorpus in_corpus) {
  const auto hash_of = [&](const std::vector<Symbol>& side) {
    uint64_t hash = kHashSeed;
    for (Symbol symbol : side) hash = mix(hash, is_gap(symbol) ? symbol : in_corpus(symbol));
    return hash;
  };
  return mix(finish_hash(hash_of(rule.source)), hash_of(rule.target));
}

}  // namespace moses_ff

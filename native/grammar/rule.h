#pragma once

#include <algorithm>

#include "../common/slice.h"
#include "../common/vocabulary.h"

namespace moses_ff {

const size_t kMaxGaps = 4;
const size_t kMaxSymbols = 100;  // on each side of a rule
const size_t kMaxScores = 100;

enum Label : uint8_t { kLabelX = 0, kLabelS = 1 };
const size_t kLabels = 2;

// Below kFirstWord a symbol is a gap: on the source side its label, and on the target side its
// number in source order. Otherwise it is kFirstWord plus an index into some vocabulary.
typedef uint32_t Symbol;
const Symbol kFirstWord = kMaxGaps;
const Symbol kUnknownSymbol = 0xffffffff;

inline bool is_gap(Symbol symbol) { return symbol < kFirstWord; }
inline Symbol word_symbol(uint32_t id) { return id == kNoWord ? kUnknownSymbol : kFirstWord + id; }

// Extends `symbols` with the symbol in `other` of each further word of `words`.
inline void add_symbols(const Vocabulary& words, const Vocabulary& other,
                        std::vector<Symbol>& symbols) {
  while (symbols.size() < words.size()) {
    symbols.push_back(word_symbol(other.find(words[symbols.size()])));
  }
}

// Without the gaps.
inline std::vector<Bytes> words_of(Slice<Symbol> symbols, const Vocabulary& words) {
  std::vector<Bytes> found;
  for (Symbol symbol : symbols) {
    if (!is_gap(symbol)) found.push_back(words[symbol - kFirstWord]);
  }
  return found;
}

// Between two terminals. Positions count gaps too.
struct Link {
  uint8_t source, target;
};

// One entry of a rule table. Readers refill a single Rule, so its vectors stop allocating.
struct Rule {
  size_t gaps() const { return std::count_if(source.begin(), source.end(), is_gap); }

  // Calls visit(source position, target position) for every link, those of gaps included.
  template <class Visit>
  void for_each_link(Visit visit) const {
    for (const Link& link : links) visit(link.source, link.target);
    size_t gap_positions[kMaxGaps], gaps = 0;
    for (size_t i = 0; i < source.size(); ++i) {
      if (is_gap(source[i])) gap_positions[gaps++] = i;
    }
    for (size_t i = 0; i < target.size(); ++i) {
      if (is_gap(target[i])) visit(gap_positions[target[i]], i);
    }
  }

  // Moves to another vocabulary, given the new symbol of each of the old one's words.
  void translate_symbols(const std::vector<Symbol>& symbol_of_word) {
    for (std::vector<Symbol>* side : {&source, &target}) {
      for (Symbol& symbol : *side) {
        if (!is_gap(symbol)) symbol = symbol_of_word[symbol - kFirstWord];
      }
    }
  }

  std::vector<Symbol> source, target;
  Label label = kLabelX;
  std::vector<Link> links;
  std::vector<float> scores;  // natural logarithms
  float count = 0;            // joint, or 0 where the table gives none
  Bytes vectors;              // in the layout of the model that made them
  Bytes sparse;               // scores as text: name value name value ...
};

// Tells rules apart. A gap is hashed as its symbol, and a word as any other number for it.
struct RuleHash {
  RuleHash() : source(kHashSeed), target(kHashSeed) {}

  template <class NumberOfWord>
  RuleHash(const Rule& rule, NumberOfWord number_of) : RuleHash() {
    for (Symbol symbol : rule.source) add_source(is_gap(symbol) ? symbol : number_of(symbol));
    for (Symbol symbol : rule.target) add_target(is_gap(symbol) ? symbol : number_of(symbol));
  }

  void add_source(uint64_t symbol) { source = mix(source, symbol); }
  void add_target(uint64_t symbol) { target = mix(target, symbol); }
  uint64_t key() const { return mix(finish_hash(source), target); }

  uint64_t source, target;
};

// `symbols` has the symbol in another vocabulary of each of the rule's words.
inline uint64_t rule_key(const Rule& rule, const std::vector<Symbol>& symbols) {
  return RuleHash(rule, [&](Symbol word) { return symbols[word - kFirstWord]; }).key();
}

// Source sides are hashed symbol by symbol, starting from kHashSeed.
inline uint64_t extend_source_hash(uint64_t hash, Symbol symbol) {
  return finish_hash(mix(hash, symbol));
}

}  // namespace moses_ff

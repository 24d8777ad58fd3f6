#pragma once

#include "rule.h"

namespace moses_ff {

// A word-aligned corpus in flat arrays. moses_ff/corpus/aligned.py reads and checks it.
struct Corpus {
  struct Text {
    Slice<Symbol> sentence(size_t i) const {
      return {symbols.data() + starts[i], starts[i + 1] - starts[i]};
    }

    std::vector<Symbol> symbols;
    std::vector<uint64_t> starts;  // of each sentence, then the end
  };

  size_t sentence_count() const { return source.starts.size() - 1; }

  // The positions in the source sentence, rising, that a target word is linked to.
  Slice<uint16_t> links_of(size_t sentence, size_t target_position) const {
    const uint64_t* first = &first_link[target.starts[sentence] + target_position];
    return {linked_source.data() + first[0], first[1] - first[0]};
  }

  Vocabulary words;  // of both languages
  Text source, target;
  std::vector<uint64_t> first_link;  // of each target word, then the end
  std::vector<uint16_t> linked_source;
};

}  // namespace moses_ff

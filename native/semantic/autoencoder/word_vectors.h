#pragma once

#include "../core/arithmetic.h"
#include "subwords.h"

namespace moses_ff {

// Splitting takes quadratic time, and longer strings are not words anyway.
const size_t kMaxSplitBytes = 200;

// One language's vectors for its frequent words and its subwords.
class WordVectors {
 public:
  // `tokens` and `merges` have a line each. `vectors` has a float32 row a token, and must stay.
  WordVectors(Bytes tokens, Bytes merges, Bytes vectors, size_t dimension)
      : tokens_(tokens), splitter_(merges), vectors_(vectors), dimension_(dimension) {}

  bool is_consistent() const {
    return tokens_.size() > 0 && vectors_.size == tokens_.size() * dimension_ * sizeof(float);
  }

  // Writes the word's unit vector into the zeros at `padded`: its own, else the sum of its known
  // subwords', else that of the first token, <unk>.
  void embed(Bytes word, float* padded) const {
    bool known = add_token(tokens_.find(word), padded);
    if (!known && word.size <= kMaxSplitBytes) {
      for (const std::string& piece : splitter_.split(word)) {
        known |= add_token(tokens_.find(piece), padded);
      }
    }
    if (!known) add_token(0, padded);
    normalize(padded, padded_size(dimension_));
  }

 private:
  bool add_token(uint32_t id, float* sum) const {
    if (id == kNoWord) return false;
    add_row(vectors_.data, id, dimension_, sum);
    return true;
  }

  Vocabulary tokens_;
  SubwordSplitter splitter_;
  Bytes vectors_;
  size_t dimension_;
};

}  // namespace moses_ff

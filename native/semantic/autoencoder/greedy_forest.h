// The trees that training holds fixed while it takes a gradient.
#pragma once

#include "span_encoder.h"

namespace moses_ff {

// The greedy trees of a batch of sentences. The batch's words are nodes 0, 1, ..., and its merges
// follow in the order of these lists, children before parents.
struct GreedyForest {
  // `words` has a unit vector for each word, and `lengths` divides them into sentences.
  GreedyForest(const Autoencoder& autoencoder, const float* words,
               const std::vector<int>& lengths) {
    for (int length : lengths) word_count_ += length;
    const size_t dimension = autoencoder.dimension();
    SpanEncoder spans(autoencoder);
    int first_word = 0;
    for (int length : lengths) {
      spans.clear();
      for (int i = 0; i < length; ++i, words += dimension) {
        std::copy(words, words + dimension, spans.add_word());
      }
      if (length) add(spans, spans.root(0, length), first_word);
      first_word += length;
    }
  }

  std::vector<int> left, right;
  std::vector<int> heights;  // 1 for a merge of two words
  double error = 0;          // of all the merges

 private:
  int add(const SpanEncoder& spans, int id, int first_word) {
    const SpanEncoder::Node& node = spans.node(id);
    if (node.left < 0) return first_word + id;
    const int first = add(spans, node.left, first_word);
    const int second = add(spans, node.right, first_word);
    left.push_back(first);
    right.push_back(second);
    heights.push_back(1 + std::max(height(first), height(second)));
    error += node.error;
    return word_count_ + static_cast<int>(left.size()) - 1;
  }

  int height(int node) const { return node < word_count_ ? 0 : heights[node - word_count_]; }

  int word_count_ = 0;
};

}  // namespace moses_ff

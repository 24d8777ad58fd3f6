// Turns the spans of one sentence into vectors.
//
//   encoder.clear();
//   for (word : sentence) write its unit vector to encoder.add_word();
//   const float* vector = encoder.encode(begin, end);
//
// Each span gets its own greedy tree, but neighbouring spans try mostly the same merges, so every
// merge and every span is computed once. Not thread-safe: use one a thread.
#pragma once

#include "autoencoder.h"

namespace moses_ff {

class SpanEncoder {
 public:
  // Nodes are numbered from 0, the words first.
  struct Node {
    int left, right;   // children, or -1 for a word
    float error;       // of reconstructing the children
    int first_parent;  // heads the list of merges tried with this node on the left
    int next_parent;
  };

  explicit SpanEncoder(const Autoencoder& autoencoder)
      : autoencoder_(autoencoder), padded_(padded_size(autoencoder.dimension())) {}

  void clear() {
    nodes_.clear();
    roots_.clear();
  }

  // Returns the new word's padded vector, all zeros, for the caller to fill.
  float* add_word() {
    roots_.emplace_back();
    float* word = vector_of(add_node(-1, -1));
    std::fill(word, word + padded_, 0.0f);
    return word;
  }

  // The unit-length, padded vector of the words [begin, end). It is valid until clear().
  const float* encode(size_t begin, size_t end) { return vector_of(root(begin, end)); }

  int root(size_t begin, size_t end) {
    std::vector<int>& by_length = roots_[begin];
    if (by_length.size() <= end - begin) by_length.resize(end - begin + 1, -1);
    int& known = by_length[end - begin];
    if (known < 0) known = build_tree(static_cast<int>(begin), static_cast<int>(end));
    return known;
  }

  const Node& node(int id) const { return nodes_[id]; }

 private:
  enum { kNodesPerPage = 256 };

  int build_tree(int begin, int end) {
    if (end - begin == 1) return begin;
    candidates_.clear();
    for (int word = begin; word + 1 < end; ++word) candidates_.push_back(merged(word, word + 1));
    while (candidates_.size() > 1) {
      size_t best = 0;
      for (size_t i = 1; i < candidates_.size(); ++i) {
        if (nodes_[candidates_[i]].error < nodes_[candidates_[best]].error) best = i;
      }
      const int parent = candidates_[best];
      if (best > 0) candidates_[best - 1] = merged(nodes_[candidates_[best - 1]].left, parent);
      if (best + 1 < candidates_.size()) {
        candidates_[best + 1] = merged(parent, nodes_[candidates_[best + 1]].right);
      }
      candidates_.erase(candidates_.begin() + best);
    }
    return candidates_[0];
  }

  int merged(int left, int right) {
    for (int id = nodes_[left].first_parent; id >= 0; id = nodes_[id].next_parent) {
      if (nodes_[id].right == right) return id;
    }
    const int id = add_node(left, right);
    nodes_[id].error = autoencoder_.merge(vector_of(left), vector_of(right), vector_of(id));
    nodes_[id].next_parent = nodes_[left].first_parent;
    nodes_[left].first_parent = id;
    return id;
  }

  int add_node(int left, int right) {
    if (nodes_.size() == pages_.size() * kNodesPerPage) {
      pages_.emplace_back(kNodesPerPage * padded_);
    }
    nodes_.push_back(Node{left, right, 0.0f, -1, -1});
    return static_cast<int>(nodes_.size()) - 1;
  }

  float* vector_of(size_t id) { return &pages_[id / kNodesPerPage][id % kNodesPerPage * padded_]; }

  const Autoencoder& autoencoder_;
  size_t padded_;
  std::vector<Node> nodes_;
  std::vector<std::vector<float>> pages_;  // so that vectors never move
  std::vector<std::vector<int>> roots_;    // by first word, then by length
  std::vector<int> candidates_;            // the merge of each adjacent pair of subtrees
};

}  // namespace moses_ff

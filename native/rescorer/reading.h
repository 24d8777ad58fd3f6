// The Transformer at work on one source sentence. Translations that begin alike share states:
//
//   State next = reading.extend(state, piece);  ...as many as are wanted...
//   reading.run();
//   reading.log_probability(next, kEnd);
#pragma once

#include "../common/hash_map.h"
#include "../common/interrupt.h"
#include "transformer.h"

namespace moses_ff::rescorer {

using Sentence = std::vector<Piece>;

class Reading {
 public:
  using State = uint32_t;

  Reading(const Transformer& model, Sentence source);

  // `direction` is kForwardStart or kBackwardStart.
  State start(Piece direction) { return extend(kNoState, direction); }
  State extend(State state, Piece piece);

  // Computes the new states together.
  void run();

  float log_probability(State state, Piece next) const;

  // Of whole translations, each read in that direction.
  Floats log_probabilities(const std::vector<Sentence>& targets, Piece direction,
                           const Interrupt& interrupt);

 private:
  static constexpr State kNoState = ~0u;

  struct Node {
    State parent;
    Piece piece, direction;
    uint32_t position;
    float log_total;  // of the softmax after it
  };

  void run(State first, State last);
  void add_input(Piece piece, size_t position);
  void add_neighbour(Piece piece);
  void feed_forward(const Transformer::Layer& layer);
  void attend_to_source(size_t depth);
  void attend(const float* query, int own_place, float* result);
  void forget_states();

  const Transformer& model_;
  size_t width_;
  std::vector<Floats> sources_;  // keys and values, for each layer of the decoder
  std::vector<Node> nodes_;
  HashMap<State> children_;
  State finished_ = 0;            // the states before this one have been computed
  std::vector<Floats> prefixes_;  // their keys and values, for each layer
  Floats outputs_;                // and what the last layer made of them

  Floats slopes_;     // of each head's fading
  Floats positions_;  // their vectors, as far as they have been needed
  Floats rows_, neighbours_, normal_, projected_, attended_, shares_;
  std::vector<const float*> visible_;  // keys, each followed by its value
};

}  // namespace moses_ff::rescorer

// How well two phrases predict each other's vectors under a bilingual model (Zhang et al. 2014).
#pragma once

#include "../../common/hash_map.h"
#include "../../grammar/rule.h"
#include "vector_model.h"

namespace moses_ff {

// Guesses the vector of a phrase's translation.
inline Layer crossing(const VectorModel& model, Side from) {
  if (!model.file().has_section("source/crossing")) {
    throw InputError(model.file().name() +
                     " is not bilingual; make a model with moses-ff embed --encoder brae");
  }
  return model.file().layer(from == kSource ? "source/crossing" : "target/crossing",
                            model.dimension(), model.dimension());
}

// Remembers the phrases that it has seen. For one thread and one vocabulary, which may grow.
class PairSimilarity {
 public:
  PairSimilarity(const VectorModel& model, const Vocabulary& words)
      : padded_(padded_size(model.dimension())),
        words_(words),
        sides_{Phrases(model, kSource), Phrases(model, kTarget)} {}

  // The cosines from source to target and back, of the rule's words without its gaps.
  void score(const Rule& rule, float* cosines) {
    const float* source = vectors_of(rule.source, sides_[kSource]);
    const float* target = vectors_of(rule.target, sides_[kTarget]);
    cosines[0] = dot(source + padded_, target, padded_);
    cosines[1] = dot(target + padded_, source, padded_);
  }

 private:
  struct Phrases {
    Phrases(const VectorModel& model, Side side)
        : language(model.language(side)),
          across(crossing(model, side)),
          spans(language.autoencoder) {}

    const LanguageVectors& language;
    Layer across;
    SpanEncoder spans;
    HashMap<size_t> starts;
    std::vector<float> vectors;  // each phrase's own, then its guess; zeros if it has no words
  };

  const float* vectors_of(const std::vector<Symbol>& side, Phrases& known) const {
    uint64_t hash = kHashSeed;
    for (Symbol symbol : side) hash = is_gap(symbol) ? hash : mix(hash, symbol);
    const std::pair<size_t&, bool> start = known.starts.insert(finish_hash(hash));
    if (!start.second) return &known.vectors[start.first];
    known.vectors.resize((start.first = known.vectors.size()) + 2 * padded_);
    float* vectors = &known.vectors[start.first];
    const std::vector<Bytes> words = words_of(side, words_);
    if (words.empty()) return vectors;
    known.language.read(words, known.spans);
    std::copy_n(known.spans.encode(0, words.size()), padded_, vectors);
    known.across.squash(vectors, vectors + padded_);
    normalize(vectors + padded_, padded_);
    return vectors;
  }

  size_t padded_;
  const Vocabulary& words_;
  Phrases sides_[kSides];
};

}  // namespace moses_ff

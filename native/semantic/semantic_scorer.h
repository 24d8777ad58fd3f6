// The SemanticNonterminal feature, as both decoders run it.
//
//   SemanticScorer scorer(options);                  // once
//   scorer.require_model(table's model id);          // for each decorated table
//   scorer.unpack(rule's vectors, gaps, unpacked);   // once a rule
//   SpanEncoder spans = scorer.start_sentence(words);
//   score += scorer.similarity(unpacked, gap, spans.encode(begin, end));   // for each gap
//
// A rule without vectors scores without_vectors(). The scorer is shared between threads.
#pragma once

#include <cstdlib>

#include "rule_vectors.h"
#include "span_encoder.h"

namespace moses_ff {

// The keys of the feature's line in moses.ini.
struct SemanticOptions {
  SemanticOptions() : glue(0) {}

  // Returns false for a key that is not ours.
  bool set(const std::string& key, const std::string& value) {
    if (key == "path") {
      path = value;
    } else if (key == "side") {
      require(value == "source", key, value, "source");
    } else if (key == "similarity") {
      require(value == "cosine", key, value, "cosine");
    } else if (key == "glue") {
      char* end;
      glue = std::strtof(value.c_str(), &end);
      require(!value.empty() && !*end && std::isfinite(glue), key, value, "a number");
    } else {
      return false;
    }
    return true;
  }

  std::string path;
  float glue;  // what each application of S → S X scores

 private:
  static void require(bool valid, const std::string& key, const std::string& value,
                      const char* expected) {
    if (!valid) throw InputError(key + "=" + value + " is not supported; use " + expected);
  }
};

// The cosine of two vectors of any length, with the feature's arithmetic.
inline float cosine(const float* a, const float* b, size_t dimension) {
  const size_t padded = padded_size(dimension);
  std::vector<float> units(2 * padded);
  std::copy(a, a + dimension, units.begin());
  std::copy(b, b + dimension, units.begin() + padded);
  normalize(units.data(), padded);
  normalize(units.data() + padded, padded);
  return dot(units.data(), units.data() + padded, padded);
}

class SemanticScorer {
 public:
  explicit SemanticScorer(const SemanticOptions& options)
      : model_(checked_path(options)),
        glue_(options.glue),
        padded_(padded_size(model_.dimension())) {}

  void require_model(const std::string& id_in_table) const {
    if (id_in_table == model_.id()) return;
    throw InputError("the rule table was decorated with the vector model " + id_in_table +
                     ", but " + model_.file().name() + " is the model " + model_.id() +
                     "; use the first, or run decorate-rules again with this one");
  }

  static void require_vectors(bool some_table_has_them) {
    if (some_table_has_them) return;
    throw InputError("no rule table has semantic vectors; add them with decorate-rules");
  }

  size_t unpacked_size(size_t gaps) const { return gaps * padded_; }

  void unpack(Bytes vectors, size_t gaps, float* unpacked) const {
    const size_t dimension = model_.dimension();
    VectorProperty::require(vectors.size == quantized_offset(dimension, gaps, kSource));
    std::fill(unpacked, unpacked + unpacked_size(gaps), 0.0f);
    for (size_t gap = 0; gap < gaps; ++gap, unpacked += padded_) {
      dequantize(vectors.data + quantized_offset(dimension, gap, kSource), dimension, unpacked);
      normalize(unpacked, padded_);
    }
  }

  SpanEncoder start_sentence(const std::vector<std::string>& words) const {
    const LanguageVectors& language = model_.language(kSource);
    SpanEncoder spans(language.autoencoder);
    for (const std::string& word : words) language.words.embed(word, spans.add_word());
    return spans;
  }

  float similarity(const float* unpacked, size_t gap, const float* span) const {
    return dot(unpacked + gap * padded_, span, padded_);
  }

  // Of the glue rules, only S → S X has no terminal.
  float without_vectors(size_t source_symbols, size_t gaps) const {
    return gaps == source_symbols ? glue_ : 0.0f;
  }

 private:
  static const std::string& checked_path(const SemanticOptions& options) {
    if (options.path.empty()) throw InputError("path= must name the vector model");
    return options.path;
  }

  VectorModel model_;
  float glue_;
  size_t padded_;
};

}  // namespace moses_ff

// The published method's model: word vectors and an autoencoder for each language.
#pragma once

#include "../core/model_file.h"
#include "../core/quantization.h"
#include "span_encoder.h"
#include "word_vectors.h"

namespace moses_ff {

const char kAutoencoderKind[] = "autoencoder";

struct LanguageVectors {
  LanguageVectors(const ModelFile& file, const std::string& side, size_t dimension)
      : words(file.section(side + "/tokens"), file.section(side + "/merges"),
              file.section(side + "/vectors"), dimension),
        autoencoder(file.layer(side + "/encoder", 2 * dimension, dimension),
                    file.layer(side + "/decoder", dimension, 2 * dimension)) {
    file.require(words.is_consistent());
  }

  // Starts `spans` afresh on these words.
  template <class Words>
  void read(const Words& phrase, SpanEncoder& spans) const {
    spans.clear();
    for (Bytes word : phrase) words.embed(word, spans.add_word());
  }

  WordVectors words;
  Autoencoder autoencoder;
};

class VectorModel {
 public:
  explicit VectorModel(const ModelFile& file) : file_(file), dimension_(file.width("dimension")) {
    if (file.kind() != kAutoencoderKind) {
      throw InputError(file.name() +
                       " has no phrase encoder; moses-ff embed makes a model with one");
    }
    languages_.emplace_back(file_, "source", dimension_);
    languages_.emplace_back(file_, "target", dimension_);
  }

  const ModelFile& file() const { return file_; }
  size_t dimension() const { return dimension_; }
  const LanguageVectors& language(Side side) const { return languages_[side]; }

 private:
  ModelFile file_;
  size_t dimension_;
  std::vector<LanguageVectors> languages_;
};

}  // namespace moses_ff

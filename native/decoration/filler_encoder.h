// Gives vectors to the phrases of a corpus that fill gaps.
#pragma once

#include <functional>

#include "../grammar/occurrences.h"
#include "../semantic/autoencoder/vector_model.h"
#include "../semantic/syntax/parses.h"

namespace moses_ff {

class FillerEncoder {
 public:
  // Writes the vectors of a sentence's phrase pair, side after side, with no value outside [-1, 1].
  // It is for one thread, and quickest when the pairs of a sentence come together.
  using Encode = std::function<void(uint32_t, const PhrasePair&, float*)>;

  FillerEncoder(const ModelFile& file, size_t dimension, size_t sides)
      : model_id(file.id()), dimension(dimension), sides(sides) {}
  virtual ~FillerEncoder() = default;

  virtual Encode over(const Corpus& corpus) const = 0;

  const std::string model_id;
  const size_t dimension, sides;
};

class PhraseFillers : public FillerEncoder {
 public:
  explicit PhraseFillers(const ModelFile& file)
      : FillerEncoder(file, file.width("dimension"), kSides), model_(file) {}

  Encode over(const Corpus& corpus) const override {
    const auto source = std::make_shared<SpanEncoder>(model_.language(kSource).autoencoder);
    const auto target = std::make_shared<SpanEncoder>(model_.language(kTarget).autoencoder);
    return [=, &corpus, sentence = int64_t{-1}](uint32_t number, const PhrasePair& pair,
                                                float* vectors) mutable {
      if (std::exchange(sentence, number) != number) {
        model_.language(kSource).read(words_of(corpus.source.sentence(sentence), corpus.words),
                                      *source);
        model_.language(kTarget).read(words_of(corpus.target.sentence(sentence), corpus.words),
                                      *target);
      }
      vectors = std::copy_n(source->encode(pair.source_begin, pair.source_end), dimension, vectors);
      std::copy_n(target->encode(pair.target_begin, pair.target_end), dimension, vectors);
    };
  }

 private:
  VectorModel model_;
};

class HeadTagFillers : public FillerEncoder {
 public:
  HeadTagFillers(const ModelFile& file, const std::string& name, Bytes parses)
      : FillerEncoder(file, kTagCount, 1), parses_(name, parses) {}

  Encode over(const Corpus& corpus) const override {
    return [this, &corpus, sentence = int64_t{-1}, parse = static_cast<const Parse*>(nullptr)](
               uint32_t number, const PhrasePair& pair, float* shares) mutable {
      if (std::exchange(sentence, number) != number) {
        parse = &parses_.of(joined_words(words_of(corpus.source.sentence(sentence), corpus.words)));
      }
      std::fill_n(shares, kTagCount, 0.0f);
      head_tags(*parse, pair.source_begin, pair.source_end, shares);
    };
  }

 private:
  Parses parses_;
};

}  // namespace moses_ff

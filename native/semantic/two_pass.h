// The target-side feature over the phrases that a first pass of decoding found.
//
// A filler among those phrases is compared with the gap's target vector, and any other gets the
// worst value. A hypothesis's state is its words while they are a part of some phrase, and else
// nothing: so hypotheses recombine only if no later score can tell them apart.
#pragma once

#include "../common/hash_map.h"
#include "../common/yield.h"
#include "by_sentence.h"
#include "gap_comparison.h"
#include "rule_scorer.h"
#include "span_encoder.h"
#include "vector_model.h"

namespace moses_ff {

class TwoPassScorer : public VectorReader {
 public:
  class Sentence {
   public:
    // Tabs separate the phrases.
    Sentence(const TwoPassScorer& scorer, const std::string& phrases)
        : scorer_(scorer),
          text_(phrases),
          encoder_(scorer.target().autoencoder),
          vectors_(scorer.model_.dimension()) {
      for (Bytes phrase : split(text_, '\t')) {
        if (phrase.size) add(phrase);
      }
    }

    // The state of a hypothesis with these words. Words joined to a forgotten state stay forgotten.
    Yield state_of(const Yield& words) const {
      const bool is_empty = words.scale == 1;
      return is_empty || (words.scale && parts_.find(words.key())) ? words : forgotten();
    }

    static Yield forgotten() {
      Yield state;
      state.scale = 0;
      return state;
    }

    float score(const AppliedRule& rule, const Yield* const* gap_states) {
      float total = rule.joins_glue() ? scorer_.glue_ : 0;
      for (size_t gap = 0; rule.vectors && gap < rule.gap_count; ++gap) {
        const uint32_t part = gap_states[gap]->scale ? parts_.find(gap_states[gap]->key()) : 0;
        total += part < kFirstPhrase ? scorer_.comparison_.worst()
                                     : scorer_.comparison_.compare(rule.vectors, gap,
                                                                   vector_of(part - kFirstPhrase));
      }
      return total;
    }

   private:
    enum { kInsidePhrase = 1, kFirstPhrase = 2 };

    struct Phrase {
      Bytes text;
      size_t vector;  // its number from 1, once it has one
    };

    void add(Bytes phrase) {
      std::vector<Yield> words;
      for (Bytes word : split(phrase, ' ')) words.push_back(Yield(word));
      for (size_t begin = 0; begin < words.size(); ++begin) {
        Yield part;
        bool is_new = false;
        for (size_t i = begin; i < words.size(); ++i) {
          part.append(words[i]);
          const std::pair<uint32_t&, bool> known = parts_.insert(part.key());
          if ((is_new = known.second)) known.first = kInsidePhrase;
        }
        if (begin == 0) parts_.insert(part.key()).first = kFirstPhrase + phrases_.size();
        if (!is_new) break;  // nor are its own parts
      }
      phrases_.push_back(Phrase{phrase, 0});
    }

    FixedVector vector_of(size_t number) {
      Phrase& phrase = phrases_[number];
      if (!phrase.vector) {
        const std::vector<Bytes> words = split(phrase.text, ' ');
        encoder_.clear();
        for (Bytes word : words) scorer_.target().words.embed(word, encoder_.add_word());
        vectors_.add(encoder_.encode(0, words.size()), true);
        phrase.vector = vectors_.count();
      }
      return vectors_[phrase.vector - 1];
    }

    const TwoPassScorer& scorer_;
    const std::string text_;
    SpanEncoder encoder_;
    FixedVectors vectors_;
    std::vector<Phrase> phrases_;
    HashMap<uint32_t> parts_;
  };

  explicit TwoPassScorer(const SemanticOptions& options)
      : TwoPassScorer(model_of(options), options) {}

  void unpack(Bytes vectors, size_t, size_t gaps, std::string& unpacked) const override {
    comparison_.unpack(vectors, gaps, unpacked);
  }

  // From the file that phrases= names.
  const std::string& listed_phrases(const std::vector<std::string>& words) const {
    return listed_.of(sentence_text(words));
  }

 private:
  TwoPassScorer(const ModelFile& file, const SemanticOptions& options)
      : VectorReader(file),
        model_(file),
        comparison_(options.similarity, model_.dimension(), kSides, kTarget),
        glue_(options.glue),
        listed_(options.input_file, "write it for this input with moses-ff first-pass") {
    if (options.input_file.empty()) return;
    // A line is a sentence and then its phrases, with tabs between.
    listed_.read(options.read_file(options.input_file), [this](Bytes line) {
      const char* tab = std::find(line.data, line.end(), '\t');
      listed_.add(std::string(line.data, tab), std::string(tab, line.end()));
    });
    listed_.add("", "");
  }

  const LanguageVectors& target() const { return model_.language(kTarget); }

  VectorModel model_;
  GapComparison comparison_;
  float glue_;
  BySentence<std::string> listed_;
};

}  // namespace moses_ff

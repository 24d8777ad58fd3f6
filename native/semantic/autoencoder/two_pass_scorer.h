// The target-side feature over the phrases that a first pass of decoding found.
//
// A filler among those phrases is compared with the gap's target vector, and any other gets the
// worst value. A hypothesis's state is its words while they are a part of some phrase, and else
// nothing: so hypotheses recombine only if no later score can tell them apart.
#pragma once

#include "../../common/hash_map.h"
#include "../../common/yield.h"
#include "../core/by_sentence.h"
#include "../similarity/gap_comparison.h"
#include "vector_model.h"

namespace moses_ff {

class TwoPassScorer : public Scorer {
 public:
  static ScorerType type() {
    ScorerType type = GapComparison::type("SemanticTwoPass", kAutoencoderKind);
    type.input_key = "phrases";  // each after a tab, and in the file after the sentence
    type.uses_source_context = false;
    type.has_state = true;
    return type;
  }

  TwoPassScorer(const ModelFile& file, const Settings& settings)
      : Scorer(file),
        model_(file),
        comparison_(settings, model_.dimension(), kSides, kTarget),
        has_file_(!settings["phrases"].empty()),
        listed_(settings["phrases"], "write it for this input with moses-ff first-pass") {
    if (!has_file_) return;
    listed_.read(settings.read_file(settings["phrases"]), [this](Bytes line) {
      const char* tab = std::find(line.data, line.end(), '\t');
      listed_.add(std::string(line.data, tab), std::string(tab, line.end()));
    });
    listed_.add("", "");
  }

  size_t state_size() const override { return sizeof(Yield); }

  // Each run of target words with the number of the gap after it, or -1; then the comparison's.
  void prepare(const RuleToScore& rule, std::string& prepared) const override {
    Yield run = rule.label == kLabelS ? forgotten() : Yield();
    for (const TargetSymbol& symbol : rule.target) {
      if (symbol.gap < 0) {
        run.append(Yield(symbol.word));
      } else {
        append(prepared, run);
        append<int8_t>(prepared, symbol.gap);
        run = Yield();
      }
    }
    append(prepared, run);
    append<int8_t>(prepared, -1);
    comparison_.prepare(rule, prepared);
  }

  std::unique_ptr<SentenceScorer> initialize_for_input(const Input& input) const override {
    return std::unique_ptr<SentenceScorer>(
        new Phrases(*this, has_file_ ? listed_.of(sentence_text(input.words))
                                     : input.annotations.at("phrases")));
  }

 private:
  // Words that are joined to this state stay forgotten.
  static Yield forgotten() {
    Yield state;
    state.scale = 0;
    return state;
  }

  class Phrases : public SentenceScorer {
   public:
    Phrases(const TwoPassScorer& scorer, const std::string& phrases)
        : scorer_(scorer),
          text_(phrases),
          encoder_(scorer.target().autoencoder),
          vectors_(scorer.model_.dimension()) {
      for (Bytes phrase : split(text_, '\t')) {
        if (phrase.size) add(phrase);
      }
    }

    uint64_t evaluate_when_applied(const AppliedRule& rule, const void* const* gap_states,
                                   void* state, float* scores) override {
      const char* at = static_cast<const char*>(rule.prepared);
      Yield words = take<Yield>(at);
      for (int8_t gap; (gap = take<int8_t>(at)) >= 0;) {
        words.append(load<Yield>(gap_states[gap]));
        words.append(take<Yield>(at));
      }
      scores[0] += scorer_.comparison_.score(at, [&](size_t gap) -> FixedVector {
        const uint32_t part = part_of(load<Yield>(gap_states[gap]));
        return part < kFirstPhrase ? FixedVector{} : vector_of(part - kFirstPhrase);
      });
      const bool is_empty = words.scale == 1;
      return (new (state) Yield(is_empty || part_of(words) ? words : forgotten()))->key();
    }

   private:
    enum { kInsidePhrase = 1, kFirstPhrase = 2 };

    struct Phrase {
      Bytes text;
      size_t vector;  // its number from 1, once it has one
    };

    uint32_t part_of(const Yield& words) const {
      return words.scale ? parts_.find(words.key()) : 0;
    }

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
        scorer_.target().read(words, encoder_);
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

  const LanguageVectors& target() const { return model_.language(kTarget); }

  VectorModel model_;
  GapComparison comparison_;
  bool has_file_;
  BySentence<std::string> listed_;
};

}  // namespace moses_ff

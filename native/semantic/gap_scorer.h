// The published features that depend on source spans alone: one similarity for each gap.
#pragma once

#include "gap_comparison.h"
#include "parses.h"
#include "projection.h"
#include "rule_scorer.h"
#include "span_encoder.h"
#include "vector_model.h"

namespace moses_ff {

class GapScorer : public RuleScorer {
 public:
  void unpack(Bytes vectors, size_t, size_t gaps, std::string& unpacked) const override {
    comparison_.unpack(vectors, gaps, unpacked);
  }

  std::unique_ptr<Sentence> start_sentence(const std::vector<std::string>& words) const override {
    return std::unique_ptr<Sentence>(new Fillers(*this, words));
  }

 protected:
  // Writes a span's vector into padded zeros.
  typedef std::function<void(Span, float*)> Describe;

  GapScorer(const ModelFile& file, const SemanticOptions& options, size_t dimension, size_t sides)
      : RuleScorer(file),
        comparison_(options.similarity, dimension, sides, options.side),
        glue_(options.glue) {}

  virtual Describe describer(const std::vector<std::string>& words) const = 0;

 private:
  class Fillers : public Sentence {
   public:
    Fillers(const GapScorer& scorer, const std::vector<std::string>& words)
        : scorer_(scorer),
          describe_(scorer.describer(words)),
          spans_(words.size(), scorer.comparison_.dimension(), scorer.comparison_.needs_units()) {}

    void score(const AppliedRule& rule, float* scores) override {
      if (rule.joins_glue()) scores[0] += scorer_.glue_;
      for (size_t gap = 0; rule.vectors && gap < rule.gap_count; ++gap) {
        const FixedVector filler =
            spans_.find(rule.gaps[gap], [&](float* vector) { describe_(rule.gaps[gap], vector); });
        scores[0] += scorer_.comparison_.compare(rule.vectors, gap, filler);
      }
    }

   private:
    const GapScorer& scorer_;
    Describe describe_;
    SpanVectors spans_;
  };

  GapComparison comparison_;
  float glue_;
};

// Against the source span's phrase vector, or its projection into the target language.
class PhraseScorer : public GapScorer {
 public:
  PhraseScorer(const ModelFile& file, const SemanticOptions& options)
      : GapScorer(file, options, file.width("dimension"), kSides),
        model_(file),
        projection_(options.side == kTarget ? new Projection(file, options.is_linear) : nullptr) {}

 private:
  Describe describer(const std::vector<std::string>& words) const override {
    const LanguageVectors& language = model_.language(kSource);
    const auto spans = std::make_shared<SpanEncoder>(language.autoencoder);
    for (const std::string& word : words) language.words.embed(word, spans->add_word());
    return [this, spans](Span span, float* vector) {
      const float* source = spans->encode(span.begin, span.end);
      if (projection_) return projection_->apply(source, vector);
      std::copy(source, source + model_.dimension(), vector);
    };
  }

  VectorModel model_;
  std::unique_ptr<Projection> projection_;
};

// Against the parts of speech of the span's heads.
class SyntaxScorer : public GapScorer {
 public:
  SyntaxScorer(const ModelFile& file, const SemanticOptions& options)
      : GapScorer(file, options, kTagCount, 1),
        parses_(options.input_file, options.read_file(options.input_file)) {}

 private:
  Describe describer(const std::vector<std::string>& words) const override {
    const Parse* parse = &parses_.of(sentence_text(words));
    return [parse](Span span, float* shares) {
      const int begin = std::max<int>(span.begin - 1, 0);
      const int end = std::min<int>(span.end - 1, parse->size());
      if (begin < end) head_tags(*parse, begin, end, shares);
    };
  }

  Parses parses_;
};

}  // namespace moses_ff

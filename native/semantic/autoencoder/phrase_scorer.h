// Compares a gap with its source span's phrase vector, or with the projection of that.
#pragma once

#include "../similarity/gap_scorer.h"
#include "projection.h"
#include "vector_model.h"

namespace moses_ff {

class PhraseScorer : public GapScorer {
 public:
  static ScorerType type() {
    ScorerType type = GapComparison::type("SemanticNonterminal", kAutoencoderKind);
    type.keys.push_back({"side", {"source", "target"}});
    type.keys.push_back({"projection", {"nonlinear", "linear"}});
    type.check = [](const Settings& settings) {
      if (settings["projection"].empty() || side_of(settings) == kTarget) return;
      throw InputError("projection= needs side=target");
    };
    return type;
  }

  PhraseScorer(const ModelFile& file, const Settings& settings)
      : GapScorer(file, {settings, file.width("dimension"), kSides, side_of(settings)}),
        model_(file) {
    if (side_of(settings) == kSource) return;
    projection_.reset(new Projection(file, settings["projection"] == "linear"));
  }

 private:
  static Side side_of(const Settings& line) { return line["side"] == "target" ? kTarget : kSource; }

  Describe describer(const std::vector<std::string>& words) const override {
    const LanguageVectors& language = model_.language(kSource);
    const auto spans = std::make_shared<SpanEncoder>(language.autoencoder);
    language.read(words, *spans);
    return [this, spans](Span span, float* vector) {
      const float* source = spans->encode(span.begin, span.end);
      if (projection_) return projection_->apply(source, vector);
      std::copy(source, source + model_.dimension(), vector);
    };
  }

  VectorModel model_;
  std::unique_ptr<Projection> projection_;
};

}  // namespace moses_ff

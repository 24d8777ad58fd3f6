// Chooses the scorer that a SemanticNonterminal line and its model call for.
#pragma once

#include "gap_scorer.h"
#include "trained_scorer.h"

namespace moses_ff {

inline size_t score_count(const SemanticOptions& options) {
  return options.similarity == kDot ? size_t(kTrainedScores) : 1;
}

inline void require_fitting(const SemanticOptions& options, ModelKind kind,
                            const std::string& model) {
  const auto require = [&](bool valid, const char* cause) {
    if (!valid) throw InputError(model + cause);
  };
  if (options.has_projection && options.side != kTarget) {
    throw InputError("projection= needs side=target");
  }
  require(kind == kAutoencoderModel || (options.side == kSource && !options.is_two_pass),
          " has no target side, which only --method mean or median gives");
  if (options.is_two_pass) return;
  if (kind == kTrainedModel) {
    require(options.similarity == kDot, " is from --method trained, so it needs similarity=dot");
    require(options.glue == 0, " is from --method trained, which has no glue constant");
  } else {
    require(options.similarity != kDot,
            " is not from --method trained, which similarity=dot needs");
  }
  if (kind == kSyntaxModel) {
    require(!options.input_file.empty(),
            " is from --method syntax, so parses= must name the input's");
  } else {
    require(options.input_file.empty(), " is not from --method syntax, so parses= has no use");
  }
}

inline std::unique_ptr<RuleScorer> make_scorer(const SemanticOptions& options) {
  typedef std::unique_ptr<RuleScorer> Scorer;
  const ModelFile file = VectorReader::model_of(options);
  require_fitting(options, file.kind(), file.name());
  if (file.kind() == kTrainedModel) return Scorer(new TrainedScorer(file));
  if (file.kind() == kSyntaxModel) return Scorer(new SyntaxScorer(file, options));
  return Scorer(new PhraseScorer(file, options));
}

}  // namespace moses_ff

// Every scorer that there is, and how a line of moses.ini gets its own.
#pragma once

#include "autoencoder/phrase_scorer.h"
#include "autoencoder/two_pass_scorer.h"
#include "syntax/syntax_scorer.h"
#include "trained/context_scorer.h"
#include "trained/trained_scorer.h"

namespace moses_ff {

template <class Model>
ScorerType registered() {
  ScorerType type = Model::type();
  type.make = [](const ModelFile& file, const Settings& settings) -> Scorer* {
    return new Model(file, settings);
  };
  return type;
}

inline const std::vector<ScorerType>& registry() {
  static const std::vector<ScorerType> types = {
      registered<TrainedScorer>(), registered<ContextScorer>(), registered<SyntaxScorer>(),
      registered<PhraseScorer>(),  registered<TwoPassScorer>(),
  };
  return types;
}

inline const ScorerType& scorer_type(const std::string& feature, const Settings& settings) {
  for (const ScorerType& type : registry()) {
    if (type.feature == feature && settings.bears(type.marker)) return type;
  }
  throw InputError("no model is scored by this " + feature + " line");
}

inline void check_settings(const ScorerType& type, const Settings& settings) {
  const std::string refusal = " is not supported with " + type.model_kind + " models";
  for (const auto& given : settings.given) {
    if (!type.has_key(given.first)) throw InputError("the key " + given.first + "=" + refusal);
  }
  for (const Key& key : type.keys) settings.check(key, refusal);
  if (type.check) type.check(settings);
}

inline void require_kind(const ScorerType& type, const ModelFile& model) {
  const std::string kind = model.kind(), fact = model.name() + " is of the kind " + kind;
  if (kind == type.model_kind) return;
  for (const ScorerType& fitting : registry()) {
    if (fitting.feature != type.feature || fitting.model_kind != kind) continue;
    if (fitting.marker.empty()) throw InputError(fact + ", so " + type.marker + " has no use");
    throw InputError(fact + ", so it needs " + fitting.marker);
  }
  throw InputError(fact + ", which " + type.feature + " cannot read");
}

inline std::unique_ptr<Scorer> load_scorer(const ScorerType& type, const Settings& settings) {
  check_settings(type, settings);
  if (settings["path"].empty()) throw InputError("path= must name the vector model");
  const ModelFile file(settings["path"]);
  require_kind(type, file);
  return std::unique_ptr<Scorer>(type.make(file, settings));
}

}  // namespace moses_ff

// Compares a gap with the parts of speech of its source span's heads.
#pragma once

#include "../similarity/gap_scorer.h"
#include "parses.h"

namespace moses_ff {

class SyntaxScorer : public GapScorer {
 public:
  static ScorerType type() {
    ScorerType type = GapComparison::type("SemanticNonterminal", "syntax");
    type.marker = "parses=";
    type.input_key = "parses";
    type.keys.push_back({"side", {"source"}});
    return type;
  }

  SyntaxScorer(const ModelFile& file, const Settings& settings)
      : GapScorer(file, {settings, kTagCount, 1, kSource}),
        parses_(settings["parses"], settings.read_file(settings["parses"])) {}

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

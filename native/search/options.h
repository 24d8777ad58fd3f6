#pragma once

#include <string>
#include <vector>

#include "../features/feature.h"

namespace moses_ff {

// moses_ff/decoding/config.py has the defaults.
struct SearchOptions {
  size_t pop_limit;      // for each cell
  size_t stack_size;     // for each cell and label; 0 for no limit
  size_t rule_limit;     // cubes for each cell; 0 for no limit
  float beam;            // how far below its stack's best a hypothesis may score
  size_t rule_memory;    // bytes for the rules that have been read
  size_t rescorer_beam;  // see rescoring.h
  bool guided;           // see guided_search.h
  bool drop_unknown;
  std::string unknown_prefix, unknown_suffix;  // around unknown words in the output
};

// A translation that comes with the input.
struct SuppliedTranslation {
  enum class Force {
    kCompetes,
    kConstrains,  // a rule that translates any of the span's words must have all, and this in it
    kExcludes,    // no rule may translate them
  };

  Span span;
  std::vector<std::string> words;
  float score;
  Force force;
};

// How much of the chart to report: none, what can lead to a whole translation, or all.
enum class GraphExtent { kNone, kUseful, kAll };

struct Request {
  std::vector<std::string> words;  // without <s> and </s>, though spans count them
  std::vector<SuppliedTranslation> supplied;
  size_t best;  // how many translations
  bool distinct;
  bool with_derivations;
  bool with_rule_keys;  // for pruning
  GraphExtent graph;
  Annotations annotations = {};
};

}  // namespace moses_ff

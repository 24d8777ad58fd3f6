// The keys of a semantic feature's line in moses.ini, which both decoders read alike.
#pragma once

#include <cstdlib>
#include <functional>
#include <vector>

#include "rule_vectors.h"

namespace moses_ff {

enum Similarity { kCosine, kEuclidean, kDot };

struct SemanticOptions {
  explicit SemanticOptions(bool is_two_pass) : is_two_pass(is_two_pass) {}

  // Returns false for a key that is not ours.
  bool set(const std::string& key, const std::string& value) {
    if (key == "path") {
      path = value;
    } else if (key == "similarity") {
      similarity =
          static_cast<Similarity>(is_two_pass ? choice(key, value, {"cosine", "euclidean"})
                                              : choice(key, value, {"cosine", "euclidean", "dot"}));
    } else if (key == "glue") {
      char* end;
      glue = std::strtof(value.c_str(), &end);
      if (value.empty() || *end || !std::isfinite(glue)) refuse(key, value, "a number");
    } else if (key == (is_two_pass ? "phrases" : "parses")) {
      input_file = value;
    } else if (key == "side" && !is_two_pass) {
      side = static_cast<Side>(choice(key, value, {"source", "target"}));
    } else if (key == "projection" && !is_two_pass) {
      is_linear = choice(key, value, {"nonlinear", "linear"});
      has_projection = true;
    } else {
      return false;
    }
    return true;
  }

  bool is_two_pass;
  std::string path;
  Side side = kSource;
  Similarity similarity = kCosine;
  float glue = 0;  // what each application of S → S X scores
  bool has_projection = false, is_linear = false;
  std::string input_file;  // parses, or the first pass's phrases
  // Each decoder has its own way to find and decompress that file.
  std::function<std::string(const std::string& path)> read_file;

 private:
  static size_t choice(const std::string& key, const std::string& value,
                       const std::vector<std::string>& choices) {
    std::string listed;
    for (size_t i = 0; i < choices.size(); ++i) {
      if (choices[i] == value) return i;
      listed += (i ? " or " : "") + choices[i];
    }
    refuse(key, value, listed);
  }

  [[noreturn]] static void refuse(const std::string& key, const std::string& value,
                                  const std::string& expected) {
    throw InputError(key + "=" + value + " is not supported; use " + expected);
  }
};

}  // namespace moses_ff

#pragma once

#include <map>
#include <string>
#include <vector>

namespace moses_ff {

// What comes with a sentence for the features to read, each under a key of their lines.
typedef std::map<std::string, std::string> Annotations;

// One sentence to translate.
struct Input {
  const std::vector<std::string>& words;  // with <s> and </s>
  const Annotations& annotations;
};

}  // namespace moses_ff

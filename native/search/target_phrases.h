#pragma once

#include "../common/hash_map.h"
#include "translation.h"

namespace moses_ff {

// What the X nodes of the derivations translate to: each phrase once, parents first.
inline std::vector<std::string> target_phrases(const Translations& found) {
  std::vector<std::string> phrases, texts;  // a text has a space before each word
  std::vector<size_t> subtrees;             // going backwards, a step finds its children on top
  HashMap<bool> seen;
  for (const std::vector<uint32_t>& steps : found.derivations) {
    texts.resize(std::max(texts.size(), steps.size()));
    for (size_t i = steps.size(); i-- > 0;) {
      const Step& step = found.steps[steps[i]];
      size_t gaps = 0;
      texts[i].clear();
      for (size_t j = 0; j < step.target.size(); ++j) {
        if (const int gap = step.target_gaps[j]; gap >= 0) {
          texts[i] += texts[subtrees.rbegin()[gap]];
          ++gaps;
        } else if (!is_marker(step.target[j])) {
          (texts[i] += ' ') += step.target[j];
        }
      }
      subtrees.resize(subtrees.size() - gaps);
      subtrees.push_back(i);
    }
    for (size_t i = 0; i < steps.size(); ++i) {
      if (found.steps[steps[i]].label != kLabelX || texts[i].empty()) continue;
      if (seen.insert(hash_bytes(texts[i])).second) phrases.push_back(texts[i].substr(1));
    }
  }
  return phrases;
}

}  // namespace moses_ff

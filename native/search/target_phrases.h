#pragma once

#include <unordered_set>

#include "translation.h"

namespace moses_ff {

// What the X nodes of the derivations translate to: each phrase once, parents first.
inline std::vector<std::string> target_phrases(const Translations& found) {
  std::vector<std::string> phrases;
  std::unordered_set<std::string> seen{""};
  for (const std::vector<uint32_t>& steps : found.derivations) {
    std::vector<std::string> texts(steps.size());
    std::vector<size_t> orphans;  // going backwards, a step finds its children on top
    for (size_t i = steps.size(); i-- > 0;) {
      const Step& step = found.steps[steps[i]];
      size_t gaps = 0;
      for (size_t j = 0; j < step.target.size(); ++j) {
        const int gap = step.target_gaps[j];
        const std::string& part = gap < 0 ? step.target[j] : texts[orphans.rbegin()[gap]];
        gaps += gap >= 0;
        if (part.empty() || is_marker(part)) continue;
        texts[i].append(texts[i].empty() ? "" : " ").append(part);
      }
      orphans.resize(orphans.size() - gaps);
      orphans.push_back(i);
    }
    for (size_t i = 0; i < steps.size(); ++i) {
      const bool is_phrase = found.steps[steps[i]].label == kLabelX;
      if (is_phrase && seen.insert(texts[i]).second) phrases.push_back(texts[i]);
    }
  }
  return phrases;
}

}  // namespace moses_ff

#pragma once

#include "../../common/vocabulary.h"

namespace moses_ff {

// Splits a word as subword-nmt does with the same codes (version 0.2).
class SubwordSplitter {
 public:
  // `merges` has a line "left right" a merge, the earliest first.
  explicit SubwordSplitter(Bytes merges) : ranks_(merges) {}

  // Every piece but the last ends in "@@".
  std::vector<std::string> split(Bytes word) const {
    const std::string kWordEnd = "</w>";
    std::vector<std::string> pieces;
    for (const char* at = word.data; at != word.end(); ++at) {
      const bool continues_character = (*at & 0xc0) == 0x80;
      if (pieces.empty() || !continues_character) pieces.emplace_back();
      pieces.back() += *at;
    }
    if (pieces.empty()) return pieces;
    pieces.back() += kWordEnd;
    while (merge_earliest(pieces)) {
    }
    pieces.back().resize(pieces.back().size() - kWordEnd.size());
    for (size_t i = 0; i + 1 < pieces.size(); ++i) pieces[i] += "@@";
    return pieces;
  }

 private:
  bool merge_earliest(std::vector<std::string>& pieces) const {
    std::vector<uint32_t> ranks(pieces.size(), kNoWord);
    uint32_t earliest = kNoWord;
    for (size_t i = 0; i + 1 < pieces.size(); ++i) {
      ranks[i] = ranks_.find(pieces[i] + ' ' + pieces[i + 1]);
      if (ranks[i] < earliest) earliest = ranks[i];
    }
    if (earliest == kNoWord) return false;
    std::vector<std::string> merged;
    for (size_t i = 0; i < pieces.size(); ++i) {
      merged.push_back(pieces[i]);
      if (ranks[i] == earliest) merged.back() += pieces[++i];
    }
    pieces.swap(merged);
    return true;
  }

  Vocabulary ranks_;
};

}  // namespace moses_ff

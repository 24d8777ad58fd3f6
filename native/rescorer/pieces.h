// The parts of words that the rescorer reads and predicts.
#pragma once

#include <string_view>

#include "../common/slice.h"
#include "../common/vocabulary.h"

namespace moses_ff::rescorer {

using Piece = uint32_t;

// The pieces of a vocabulary follow these. moses_ff/models/rescorer/pairs.py has them too.
enum : Piece { kPadding, kUnknown, kEnd, kForwardStart, kBackwardStart, kFirstPiece };

class Pieces {
 public:
  // A piece that begins a word begins with "▁".
  explicit Pieces(Bytes lines) : vocabulary_(lines) {}

  size_t size() const { return kFirstPiece + vocabulary_.size(); }

  // The longest piece that fits, again and again. The end of a very long word is left out.
  void split(std::string_view word, std::vector<Piece>& pieces) const {
    const std::string text = "▁" + std::string(word.substr(0, kMostPieces * kLongestBytes));
    for (size_t at = 0, count = 0; at < text.size() && count < kMostPieces; ++count) {
      size_t size = std::min(kLongestBytes, text.size() - at);
      uint32_t found;
      while ((found = vocabulary_.find({&text[at], size})) == kNoWord && size > 1) --size;
      pieces.push_back(found == kNoWord ? kUnknown : kFirstPiece + found);
      for (at += size; at < text.size() && (text[at] & 0xc0) == 0x80;) ++at;
    }
  }

  template <class Text>
  std::vector<Piece> split(const std::vector<Text>& words) const {
    std::vector<Piece> pieces;
    for (const Text& word : words) split(word, pieces);
    return pieces;
  }

 private:
  static constexpr size_t kMostPieces = 16, kLongestBytes = 48;

  Vocabulary vocabulary_;
};

}  // namespace moses_ff::rescorer

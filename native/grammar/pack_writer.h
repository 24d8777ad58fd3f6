// Writes a packed table as a stream. Pieces are encoded on any thread and placed in order:
//
//   write(writer.header());
//   for (piece : pieces) { writer.place(piece); write(piece.bytes); }
//   write(writer.finish(words, model id));
#pragma once

#include <array>

#include "../common/buffer.h"
#include "../common/interrupt.h"
#include "packed_format.h"

namespace moses_ff {

struct PackPiece {
  static constexpr uint64_t kPrefixOnly = ~0ull;

  // A source side or a prefix of one.
  struct Entry {
    uint64_t hash;
    uint64_t offset;  // of its group, or kPrefixOnly
  };

  Buffer bytes;
  std::vector<Entry> entries;
  uint64_t rules = 0;
  size_t scores = 0;
};

class PieceEncoder {
 public:
  void add(const Rule& rule);
  PackPiece finish();

 private:
  void start_group(const std::vector<Symbol>& source);
  void end_group();

  PackPiece piece_;
  std::vector<Symbol> source_;
  Buffer group_;
};

// The same rules over another vocabulary; see Rule::translate_symbols.
PackPiece translate_piece(const PackPiece& piece, const std::vector<Symbol>& symbol_of_word);

class PackWriter {
 public:
  static std::string header() { return file_header(packed::kFormat); }
  void place(const PackPiece& piece);
  Buffer finish(const Vocabulary& words, const std::string& model_id, const Interrupt& interrupt);

 private:
  static constexpr int kPartitionBits = 11;

  packed::Layout layout_{0, 0, kFileHeaderSize, 0, 0};
  std::array<std::vector<PackPiece::Entry>, 1 << kPartitionBits> entries_;  // by top bits of hash
};

}  // namespace moses_ff

// Writes a packed table as a stream. Pieces are encoded on any thread and placed in order:
//
//   write(writer.header());
//   for (piece : pieces) { writer.place(piece); write(piece.bytes); }
//   write(writer.start_index(the sizes of all parts' slots));
//   for (part : parts) write(writer.index(writer.slots(part)));
//   write(writer.finish(words, model id));
#pragma once

#include <array>

#include "../common/buffer.h"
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
  char* put_numbers(char* at, const Rule& rule);

  PackPiece piece_;
  std::vector<Symbol> source_;
  Buffer group_, tail_;
  // What a reader will hold in its ReadBuffers: each value, below the number of the group that set
  // it.
  std::array<std::array<uint64_t, 256>, packed::kFlaggedNumbers> earlier_{};
  uint64_t groups_ = 0;
};

// The same rules over another vocabulary; see Rule::translate_symbols.
PackPiece translate_piece(const PackPiece& piece, const std::vector<Symbol>& symbol_of_word);

class PackWriter {
 public:
  static constexpr int kPartBits = 8;
  static constexpr size_t kParts = 1 << kPartBits;

  // One part of the index, by rising hash.
  struct Slots {
    std::vector<PackPiece::Entry> entries;  // whose offsets are slots
    std::vector<packed::Repeat> repeats;
  };

  static std::string header() { return file_header(packed::kFormat); }
  void place(const PackPiece& piece);

  // The index's entries wait in memory. The caller may take them, and hand them back to slots().
  size_t held_bytes() const { return held_bytes_; }
  std::vector<Buffer> take_entries();

  // Any thread may call this.
  Slots slots(size_t part, Bytes taken) const;

  Buffer start_index(uint64_t slot_count);
  Buffer index(const Slots& slots);
  Buffer finish(const Vocabulary& words, const std::string& model_id);

 private:
  void flush_bucket(Buffer& out);

  packed::Layout layout_{0, 0, kFileHeaderSize, 0, 0};
  std::vector<Buffer> entries_ = std::vector<Buffer>(kParts);
  size_t held_bytes_ = 0;
  std::string marks_;
  uint64_t last_mark_ = 0;
  std::vector<packed::Repeat> repeats_;
  packed::Bucket bucket_{};
  size_t filled_slots_ = 0;
  uint64_t written_buckets_ = 0;
};

}  // namespace moses_ff

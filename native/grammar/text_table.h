// Packs the text of a rule table, chunk by chunk.
//
// A chunk is parsed on any thread, over a vocabulary of its own. Adopting the chunks in order then
// numbers the table's words the same way whatever the number of threads.
#pragma once

#include "pack_writer.h"

namespace moses_ff {

struct ParsedChunk {
  // `scores` is the number that every rule must have; the first rule decides if it is negative.
  ParsedChunk(std::string_view text, uint64_t first_line_number, bool is_phrase_based, int scores);

  // Adds this chunk's words to the table's.
  void adopt(Vocabulary& table_words);

  // After adopt().
  PackPiece encode() const { return translate_piece(local_piece, table_symbols); }

  Vocabulary words;
  std::string model_id;  // of the vectors, if a rule has any
  PackPiece local_piece;
  std::vector<Symbol> table_symbols;
};

}  // namespace moses_ff

// Adds vectors to the rules of one chunk of a table, or strips them. Any thread may call these.
#pragma once

#include "../grammar/pack_writer.h"
#include "../grammar/packed_table.h"
#include "decoration.h"

namespace moses_ff {

// What a chunk's rules with gaps show: how many the corpus has, and how they were extracted.
// Glue rules do not count.
struct Survey {
  void add(const Rule& rule);

  uint64_t gapped_rules = 0;
  uint64_t found_rules = 0;
  size_t most_source_symbols = 0;
  size_t most_target_symbols = 0;
  size_t most_gaps = 0;
  bool has_wordless_side = false;
  bool has_adjacent_source_gaps = false;
  bool has_unaligned_rule = false;
};

// With no decoration, these strip.
std::pair<Buffer, Survey> decorate_text(const Decoration* decoration, std::string_view text,
                                        uint64_t first_line_number);

class PackDecorator {
 public:
  PackDecorator(std::shared_ptr<const Decoration> decoration,
                std::shared_ptr<const PackedTable> table);

  // The groups in [begin, end), over the table's own vocabulary.
  std::pair<PackPiece, Survey> decorate(uint64_t begin, uint64_t end) const;

 private:
  std::shared_ptr<const Decoration> decoration_;
  std::shared_ptr<const PackedTable> table_;
  std::vector<Symbol> symbols_;
};

}  // namespace moses_ff

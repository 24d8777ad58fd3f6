// Adds vectors to the rules of one chunk of a table, or strips them. Any thread may call these.
#pragma once

#include "../grammar/input_matcher.h"
#include "../grammar/pack_writer.h"
#include "../grammar/packed_table.h"
#include "decoration.h"

namespace moses_ff {

// What a chunk's rules show: how many the corpus has, and how those with gaps were extracted.
// Glue rules do not count.
struct Survey {
  void add_shape(const Rule& rule);

  // By whether they have gaps.
  std::array<uint64_t, 2> rules = {}, found_rules = {};
  size_t most_source_symbols = 0;
  size_t most_target_symbols = 0;
  size_t most_gaps = 0;
  bool has_wordless_side = false;
  bool has_adjacent_source_gaps = false;
  bool has_unaligned_rule = false;
};

class Decorator {
 public:
  // With no decoration, this strips. With an `input`, it drops the rules that cannot match that.
  // `table` is for pack().
  Decorator(std::shared_ptr<const Decoration> decoration, std::shared_ptr<const InputMatcher> input,
            std::shared_ptr<const PackedTable> table);

  std::pair<Buffer, Survey> text(std::string_view text, uint64_t first_line_number,
                                 bool is_phrase_based) const;

  // The groups in [begin, end), over the table's own vocabulary.
  std::pair<PackPiece, Survey> pack(uint64_t begin, uint64_t end) const;

 private:
  // The symbols of some vocabulary's words in those of the decoration and the input.
  struct Symbols {
    std::vector<Symbol> decoration, input;
  };

  void extend(Symbols& symbols, const Vocabulary& words) const;
  bool keeps(const Rule& rule, const Symbols& symbols) const {
    return !input_ || rule.label == kLabelS || input_->matches(rule.source, symbols.input);
  }

  std::shared_ptr<const Decoration> decoration_;
  std::shared_ptr<const InputMatcher> input_;
  std::shared_ptr<const PackedTable> table_;
  Symbols of_table_;
};

}  // namespace moses_ff

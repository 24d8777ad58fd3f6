// Some rules of a packed table, as pruning looks at them. Any thread may do so.
#pragma once

#include <optional>

#include "../grammar/input_matcher.h"
#include "../grammar/pack_writer.h"
#include "../grammar/packed_table.h"

namespace moses_ff {

struct TableChunk {
  template <class Visit>
  void for_each(Visit visit) const {
    PackedTable::ReadBuffers buffers;
    size_t row = 0, next = 0;
    table->scan_groups(begin, end, buffers, [&](packed::GroupReader& group) {
      for (; group.skim(); ++row) {
        if (rows && (next == rows->size() || (*rows)[next] != row)) continue;
        ++next;
        table->read_tail(group.tail(), buffers.rule);
        visit(buffers.rule);
      }
    });
  }

  PackPiece piece() const {
    PieceEncoder encoder;
    for_each([&](const Rule& rule) { encoder.add(rule); });
    return encoder.finish();
  }

  std::shared_ptr<const PackedTable> table;
  uint64_t begin, end;                        // two of its marks
  std::optional<std::vector<uint32_t>> rows;  // rising; otherwise all
};

// Keys that depend on a rule's text alone, so that they hold across tables and decoders.
class TextKeys {
 public:
  explicit TextKeys(const Vocabulary& words) {
    for (uint32_t id = 0; id < words.size(); ++id) hashes_.push_back(hash_bytes(words[id]));
  }

  std::vector<uint64_t> of(const TableChunk& chunk) const {
    std::vector<uint64_t> keys;
    chunk.for_each([&](const Rule& rule) {
      keys.push_back(RuleHash(rule, [&](Symbol word) { return hashes_[word - kFirstWord]; }).key());
    });
    return keys;
  }

  static uint64_t of_phrases(const std::vector<std::string>& source,
                             const std::vector<std::string>& target) {
    RuleHash hash;
    for (const std::string& word : source) hash.add_source(hash_bytes(word));
    for (const std::string& word : target) hash.add_target(hash_bytes(word));
    return hash.key();
  }

 private:
  std::vector<uint64_t> hashes_;
};

// Which rules of one table can match an input.
class TableMatcher {
 public:
  TableMatcher(std::shared_ptr<const InputMatcher> input, const Vocabulary& words)
      : input_(std::move(input)) {
    add_symbols(words, input_->words(), symbols_);
  }

  std::vector<uint8_t> of(const TableChunk& chunk) const {
    std::vector<uint8_t> matches;
    std::vector<Symbol> source;
    chunk.for_each([&](const Rule& rule) {
      const bool is_same = rule.source == source;
      matches.push_back(is_same ? matches.back() : input_->matches(source = rule.source, symbols_));
    });
    return matches;
  }

 private:
  std::shared_ptr<const InputMatcher> input_;
  std::vector<Symbol> symbols_;
};

}  // namespace moses_ff

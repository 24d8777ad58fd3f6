// Reads a packed table in place. Moses compiles this too, so it is dependency-free C++11.
#pragma once

#include "packed_format.h"

namespace moses_ff {

class PackedTable {
 public:
  // What the index says of a source side. Rarely, it claims more than there is; never less.
  struct Hint {
    bool has_rules;
    bool extends;  // to longer source sides
  };

  explicit PackedTable(const std::string& path) : PackedTable(BinaryFile(packed::kFormat, path)) {}

  explicit PackedTable(const BinaryFile& file)
      : file_(file),
        layout_(file.value<packed::Layout>("layout")),
        words_(file.section("words")),
        repeats_(file.section("repeats")),
        model_id_(file.section("model").str()) {
    file.require(layout_.scores <= kMaxScores && layout_.groups_end >= kFileHeaderSize &&
                 layout_.groups_end <= layout_.index_begin &&
                 layout_.index_begin <= file.bulk().size);
    buckets_ = (file.bulk().size - layout_.index_begin) / sizeof(packed::Bucket);
  }

  const std::string& name() const { return file_.name(); }
  const Vocabulary& words() const { return words_; }
  uint64_t rule_count() const { return layout_.rules; }
  size_t score_count() const { return layout_.scores; }

  // Of the vector model that decorated the table; empty if none did.
  const std::string& model_id() const { return model_id_; }

  void require_score_count(size_t declared) const {
    if (rule_count() == 0 || declared == score_count()) return;
    throw InputError(name() + " has " + std::to_string(score_count()) +
                     " scores a rule, but num-features is " + std::to_string(declared));
  }

  // `hash` comes from extend_source_hash.
  Hint probe(uint64_t hash) const {
    uint64_t bits = 0;
    for_each_slot(hash, [&](uint64_t slot) { bits |= slot; });
    return Hint{(bits & packed::kOffsetMask) != 0, (bits & packed::kExtends) != 0};
  }

  // Calls visit(rule, its bytes) for each rule with this source side, in the table's order.
  template <class Visit>
  void for_each_rule(const std::vector<Symbol>& source, uint64_t hash, Rule& rule,
                     Visit visit) const {
    const auto read = [&](uint64_t offset) {
      packed::GroupReader group(checked_body(offset), score_count(), words_.size(), rule);
      const bool is_wanted = rule.source == source;
      for (const char* at = group.position(); is_wanted && group.next(); at = group.position()) {
        visit(rule, Bytes(at, group.position() - at));
      }
      file_.require(group.intact());
    };
    for_each_slot(hash, [&](uint64_t slot) {
      const uint64_t first = slot & packed::kOffsetMask;
      if (first) read(first);
      if (!(slot & packed::kRepeats)) return;
      for (size_t i = first_repeat(first); i < repeat_count(); ++i) {
        if (repeat(i).first_group != first) break;
        read(repeat(i).later_group);
      }
    });
  }

  // From the bytes that for_each_rule gave. `rule` must have the source side.
  void read_again(Bytes bytes, Rule& rule) const {
    file_.require(packed::GroupReader(bytes, score_count(), words_.size(), rule, false).next());
  }

  // Groups lie in [groups_begin(), groups_end()), one after the other.
  uint64_t groups_begin() const { return kFileHeaderSize; }
  uint64_t groups_end() const { return layout_.groups_end; }
  uint64_t group_after(uint64_t offset) const { return body(offset).end() - file_.bulk().data; }

  // Calls visit(rule) for each rule of the groups in [begin, end).
  template <class Visit>
  void scan(uint64_t begin, uint64_t end, Visit visit) const {
    Rule rule;
    for (; begin < end; begin = group_after(begin)) {
      packed::GroupReader group(checked_body(begin), score_count(), words_.size(), rule);
      while (group.next()) visit(rule);
      file_.require(group.intact());
    }
  }

 private:
  template <class Visit>
  void for_each_slot(uint64_t hash, Visit visit) const {
    const uint64_t fingerprint = hash << packed::kFingerprintShift >> packed::kFingerprintShift;
    for (uint64_t i = wide_product_high(hash, layout_.home_buckets); i < buckets_; ++i) {
      const packed::Bucket bucket = load<packed::Bucket>(file_.bulk().data + layout_.index_begin +
                                                         i * sizeof(packed::Bucket));
      file_.require(bucket.checksum == bucket.expected_checksum());
      for (uint64_t slot : bucket.slots) {
        if (!slot) return;
        if (slot >> packed::kFingerprintShift == fingerprint) visit(slot);
      }
    }
  }

  Bytes body(uint64_t offset) const {
    Bytes found;
    file_.require(
        offset < groups_end() &&
        packed::open_group(Bytes(file_.bulk().data + offset, groups_end() - offset), found));
    return found;
  }

  Bytes checked_body(uint64_t offset) const {
    const Bytes found = body(offset);
    file_.require(load<uint32_t>(file_.bulk().data + offset) == packed::group_checksum(found));
    return found;
  }

  size_t repeat_count() const { return repeats_.size / sizeof(packed::Repeat); }

  packed::Repeat repeat(size_t i) const {
    return load<packed::Repeat>(repeats_.data + i * sizeof(packed::Repeat));
  }

  size_t first_repeat(uint64_t group) const {
    size_t low = 0, high = repeat_count();
    while (low < high) {
      const size_t middle = (low + high) / 2;
      if (repeat(middle).first_group < group) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  }

  BinaryFile file_;
  packed::Layout layout_;
  Vocabulary words_;
  Bytes repeats_;
  std::string model_id_;
  uint64_t buckets_;
};

}  // namespace moses_ff

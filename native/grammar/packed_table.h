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

  typedef packed::ReadBuffers ReadBuffers;

  explicit PackedTable(const std::string& path) : PackedTable(BinaryFile(packed::kFormat, path)) {}

  explicit PackedTable(const BinaryFile& file)
      : file_(file),
        layout_(file.value<packed::Layout>("layout")),
        words_(file.section("words")),
        repeats_(file.section("repeats")),
        model_id_(file.section("model").str()) {
    file.require(layout_.scores <= kMaxScores && layout_.groups_end >= kFileHeaderSize &&
                 layout_.groups_end <= layout_.index_begin &&
                 layout_.index_begin <= file.bulk_end());
    buckets_ = (file.bulk_end() - layout_.index_begin) / sizeof(packed::Bucket);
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

  // Calls visit(reader) for each group with this source side, in the table's
  // order. The reader fills buffers.rule.
  template <class Visit>
  void for_each_group(const std::vector<Symbol>& source, uint64_t hash, ReadBuffers& buffers,
                      Visit visit) const {
    const auto read = [&](uint64_t offset) {
      packed::GroupReader group(body_at(offset, buffers), score_count(), words_.size(), buffers,
                                offset);
      if (buffers.rule.source == source) visit(group);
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

  template <class Visit>
  void for_each_rule(const std::vector<Symbol>& source, uint64_t hash, ReadBuffers& buffers,
                     Visit visit) const {
    for_each_group(source, hash, buffers, [&](packed::GroupReader& group) {
      while (group.next()) visit(buffers.rule);
    });
  }

  // Completes a rule that was only skimmed.
  void read_tail(Bytes tail, Rule& rule) const {
    file_.require(packed::read_tail(tail, words_.size(), rule));
  }

  // The same for its target alone.
  void read_target(Bytes tail, Rule& rule) const {
    packed::Cursor cursor(tail);
    const packed::TailSizes sizes(cursor);
    file_.require(packed::read_target(cursor, sizes, words_.size(), rule));
  }

  // A phrase table has none. This reads it all, but a rule table shows a gap at once.
  bool has_gaps() const {
    const std::vector<uint64_t> offsets = marks();
    ReadBuffers buffers;
    bool found = false;
    for (size_t i = 1; i < offsets.size() && !found; ++i) {
      scan_groups(offsets[i - 1], offsets[i], buffers,
                  [&](packed::GroupReader&) { found |= buffers.rule.gaps() > 0; });
    }
    return found;
  }

  // Whether some source side has several groups.
  bool is_scattered() const { return repeat_count() > 0; }

  // Offsets from the first group's to the end of the last. Any two bound a scan.
  std::vector<uint64_t> marks() const {
    const Bytes stored = file_.section("marks");
    std::vector<uint64_t> marks(1, kFileHeaderSize);
    for (size_t at = 0; at + sizeof(uint64_t) <= stored.size; at += sizeof(uint64_t)) {
      marks.push_back(load<uint64_t>(stored.data + at));
    }
    marks.push_back(layout_.groups_end);
    file_.require(std::is_sorted(marks.begin(), marks.end()));
    return marks;
  }

  // Calls visit(reader) for each group in [begin, end). The reader fills buffers.rule.
  template <class Visit>
  void scan_groups(uint64_t begin, uint64_t end, ReadBuffers& buffers, Visit visit) const {
    for (Bytes rest = read(begin, end - begin, buffers), body; rest.size;) {
      const uint64_t offset = end - rest.size;
      file_.require(packed::take_group(rest, body));
      packed::GroupReader group(body, score_count(), words_.size(), buffers, offset);
      file_.require(group.intact());
      visit(group);
      file_.require(group.intact());
    }
  }

  template <class Visit>
  void scan(uint64_t begin, uint64_t end, Visit visit) const {
    ReadBuffers buffers;
    scan_groups(begin, end, buffers, [&](packed::GroupReader& group) {
      while (group.next()) visit(buffers.rule);
    });
  }

 private:
  template <class Visit>
  void for_each_slot(uint64_t hash, Visit visit) const {
    const uint64_t fingerprint = hash << packed::kFingerprintShift >> packed::kFingerprintShift;
    for (uint64_t i = wide_product_high(hash, layout_.home_buckets); i < buckets_; ++i) {
      char buffer[sizeof(packed::Bucket)];
      const packed::Bucket bucket = load<packed::Bucket>(
          file_.read_bulk(layout_.index_begin + i * sizeof buffer, sizeof buffer, buffer));
      file_.require(bucket.checksum == bucket.expected_checksum());
      for (uint64_t slot : bucket.slots) {
        if (!slot) return;
        if (slot >> packed::kFingerprintShift == fingerprint) visit(slot);
      }
    }
  }

  Bytes read(uint64_t offset, uint64_t size, ReadBuffers& buffers) const {
    file_.require(offset <= layout_.groups_end && size <= layout_.groups_end - offset);
    if (buffers.bytes.size() < size) buffers.bytes.resize(size);
    return Bytes(file_.read_bulk(offset, size, buffers.bytes.data()), size);
  }

  Bytes body_at(uint64_t offset, ReadBuffers& buffers) const {
    const uint64_t kEnoughForMost = 1024;
    Bytes bytes = read(offset, std::min(kEnoughForMost, layout_.groups_end - offset), buffers),
          body;
    const packed::GroupHeader header(bytes);
    const uint64_t size = header.size + header.body_size;
    if (size > bytes.size) bytes = read(offset, size, buffers);
    file_.require(packed::take_group(bytes, body));
    return body;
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

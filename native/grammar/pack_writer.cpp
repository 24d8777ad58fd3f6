#include "pack_writer.h"

#include "../common/hash_sort.h"

namespace moses_ff {
namespace {

char* store_symbols(char* at, const std::vector<Symbol>& symbols) {
  at = store_varint(at, symbols.size());
  for (Symbol symbol : symbols) at = store_varint(at, symbol);
  return at;
}

// Hashes map to buckets in order, so slots that arrive by rising hash fill the index front to back.
class IndexEncoder {
 public:
  IndexEncoder(uint64_t home_buckets, Buffer& out) : home_buckets_(home_buckets), out_(out) {}

  void add(uint64_t hash, uint64_t slot) {
    while (written_ < wide_product_high(hash, home_buckets_)) flush();
    bucket_.slots[filled_++] = hash << packed::kFingerprintShift | slot;
    if (filled_ == packed::kSlotsPerBucket) flush();
  }

  void flush() {
    bucket_.checksum = bucket_.expected_checksum();
    out_.commit(store(out_.reserve(sizeof bucket_), bucket_));
    bucket_ = {};
    filled_ = 0;
    ++written_;
  }

 private:
  uint64_t home_buckets_;
  Buffer& out_;
  packed::Bucket bucket_{};
  size_t filled_ = 0;
  uint64_t written_ = 0;
};

}  // namespace

void PieceEncoder::add(const Rule& rule) {
  if (rule.source != source_) start_group(rule.source);
  char* at = group_.reserve((8 + rule.target.size() + rule.links.size()) * kMaxVarintSize +
                            rule.scores.size() * sizeof(float) + rule.vectors.size);
  *at++ = (rule.label == kLabelS ? packed::kHasLabelS : 0) |
          (rule.vectors.size ? packed::kHasVectors : 0);
  at = store_varint(store_symbols(at, rule.target), rule.links.size());
  for (Link link : rule.links) at = store_varint(at, link.target * source_.size() + link.source);
  for (float score : rule.scores) at = store(at, score);
  at = store(at, rule.count);
  if (rule.vectors.size) {
    at = std::copy(rule.vectors.data, rule.vectors.end(), store_varint(at, rule.vectors.size));
  }
  group_.commit(at);
  ++piece_.rules;
  piece_.scores = rule.scores.size();
}

void PieceEncoder::start_group(const std::vector<Symbol>& source) {
  end_group();
  // The previous source side has already entered the proper prefixes that the two share.
  const size_t shared =
      std::mismatch(source.begin(), source.end(), source_.begin(), source_.end()).first -
      source.begin();
  uint64_t hash = kHashSeed;
  for (size_t length = 1; length <= source.size(); ++length) {
    hash = extend_source_hash(hash, source[length - 1]);
    if (length == source.size()) {
      piece_.entries.push_back({hash, piece_.bytes.size()});
    } else if (length > shared || length == source_.size()) {
      piece_.entries.push_back({hash, PackPiece::kPrefixOnly});
    }
  }
  source_ = source;
  group_.commit(store_symbols(group_.reserve((1 + source.size()) * kMaxVarintSize), source));
}

void PieceEncoder::end_group() {
  if (!group_.size()) return;
  char* at = piece_.bytes.reserve(sizeof(uint32_t) + kMaxVarintSize);
  at = store(at, packed::group_checksum(group_.bytes()));
  piece_.bytes.commit(store_varint(at, group_.size()));
  piece_.bytes.append(view(group_.bytes()));
  group_.clear();
}

PackPiece PieceEncoder::finish() {
  end_group();
  return std::move(piece_);
}

PackPiece translate_piece(const PackPiece& piece, const std::vector<Symbol>& symbol_of_word) {
  PieceEncoder encoder;
  Rule rule, translated;
  Bytes rest = piece.bytes.bytes(), body;
  while (packed::open_group(rest, body)) {
    packed::GroupReader group(body, piece.scores, symbol_of_word.size(), rule);
    while (group.next()) {
      translated = rule;
      translated.translate_symbols(symbol_of_word);
      encoder.add(translated);
    }
    rest = Bytes(body.end(), rest.end() - body.end());
  }
  return encoder.finish();
}

void PackWriter::place(const PackPiece& piece) {
  for (PackPiece::Entry entry : piece.entries) {
    if (entry.offset != PackPiece::kPrefixOnly) entry.offset += layout_.groups_end;
    entries_[entry.hash >> (64 - kPartitionBits)].push_back(entry);
  }
  if (piece.rules) layout_.scores = piece.scores;
  layout_.rules += piece.rules;
  layout_.groups_end += piece.bytes.size();
}

Buffer PackWriter::finish(const Vocabulary& words, const std::string& model_id,
                          const Interrupt& interrupt) {
  // Merge each hash's entries into one, whose offset becomes its slot.
  std::vector<packed::Repeat> repeats;
  uint64_t slots = 0;
  for (std::vector<PackPiece::Entry>& entries : entries_) {
    interrupt();
    sort_by_hash(entries, kPartitionBits);
    size_t kept = 0;
    for (size_t i = 0; i < entries.size();) {
      const uint64_t hash = entries[i].hash;
      uint64_t slot = 0;
      for (; i < entries.size() && entries[i].hash == hash; ++i) {
        if (entries[i].offset == PackPiece::kPrefixOnly) {
          slot |= packed::kExtends;
        } else if (const uint64_t first = slot & packed::kOffsetMask) {
          slot |= packed::kRepeats;
          repeats.push_back({first, entries[i].offset});
        } else {
          slot |= entries[i].offset;
        }
      }
      entries[kept++] = {hash, slot};
    }
    entries.resize(kept);
    slots += kept;
  }
  std::stable_sort(repeats.begin(), repeats.end(),
                   [](const auto& a, const auto& b) { return a.first_group < b.first_group; });

  Buffer out;
  const size_t padding = -layout_.groups_end % sizeof(packed::Bucket);
  out.append(std::string(padding, '\0'));
  layout_.index_begin = layout_.groups_end + padding;
  layout_.home_buckets = slots / 5 + 1;  // five of seven slots in use
  IndexEncoder index(layout_.home_buckets, out);
  for (std::vector<PackPiece::Entry>& entries : entries_) {
    interrupt();
    for (const auto& [hash, slot] : entries) index.add(hash, slot);
    entries = std::vector<PackPiece::Entry>();
  }
  index.flush();

  Sections sections{{"words", words.lines()}, {"model", model_id}, {"repeats", ""}};
  append(sections["layout"], layout_);
  for (const packed::Repeat& repeat : repeats) append(sections["repeats"], repeat);
  out.append(file_trailer(layout_.groups_end + out.size(), sections));
  return out;
}

}  // namespace moses_ff

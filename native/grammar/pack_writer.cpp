#include "pack_writer.h"

#include "../common/hash_sort.h"

namespace moses_ff {
namespace {

constexpr uint64_t kBytesBetweenMarks = 1 << 18;

char* store_symbols(char* at, const std::vector<Symbol>& symbols) {
  for (Symbol symbol : symbols) at = store_varint(at, symbol);
  return at;
}

}  // namespace

void PieceEncoder::add(const Rule& rule) {
  if (rule.source != source_) start_group(rule.source);
  tail_.clear();
  char* at = tail_.reserve((3 + rule.target.size() + rule.links.size()) * kMaxVarintSize +
                           rule.vectors.size + rule.sparse.size);
  at = store_symbols(at, rule.target);
  if (rule.vectors.size) {
    at = std::copy(rule.vectors.data, rule.vectors.end(), store_varint(at, rule.vectors.size));
  }
  for (Link link : rule.links) at = store_varint(at, link.target * source_.size() + link.source);
  if (rule.sparse.size) {
    at = store_varint(at, packed::end_of_links(rule));
    at = std::copy(rule.sparse.data, rule.sparse.end(), at);
  }
  tail_.commit(at);

  at = put_numbers(group_.reserve((4 + rule.scores.size()) * kMaxVarintSize), rule);
  const size_t length = rule.target.size(), further = tail_.size() - length;
  if (length && length < 16 && further < 16 && !rule.vectors.size) {
    *at++ = length << 4 | further;
  } else {
    *at++ = 0;
    *at++ = length | (rule.vectors.size ? packed::kHasVectors : 0);
    at = store_varint(at, tail_.size());
  }
  group_.commit(at);
  group_.append(view(tail_.bytes()));
  ++piece_.rules;
  piece_.scores = rule.scores.size();
}

char* PieceEncoder::put_numbers(char* at, const Rule& rule) {
  char& flags = *at++ = rule.label == kLabelS ? packed::kHasLabelS : 0;
  for (size_t i = 0; i <= rule.scores.size(); ++i) {
    const uint32_t bits = load<uint32_t>(i ? &rule.scores[i - 1] : &rule.count);
    const uint8_t slot = packed::slot_of(bits);
    const uint64_t stamped = groups_ << 32 | bits;
    const bool is_repeat =
        i < packed::kFlaggedNumbers && std::exchange(earlier_[i][slot], stamped) == stamped;
    flags |= is_repeat << i % 8;
    store(at, is_repeat ? slot : bits);
    at += is_repeat ? 1 : sizeof bits;
  }
  return at;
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
  ++groups_;
  char* at = group_.reserve((1 + source.size()) * kMaxVarintSize);
  group_.commit(store_symbols(store_varint(at, source.size()), source));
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
  packed::ReadBuffers buffers;
  Rule translated;
  Bytes rest = piece.bytes.bytes(), body;
  while (packed::take_group(rest, body)) {
    packed::GroupReader group(body, piece.scores, symbol_of_word.size(), buffers);
    while (group.next()) {
      translated = buffers.rule;
      translated.translate_symbols(symbol_of_word);
      encoder.add(translated);
    }
  }
  return encoder.finish();
}

void PackWriter::place(const PackPiece& piece) {
  for (PackPiece::Entry entry : piece.entries) {
    if (entry.offset != PackPiece::kPrefixOnly) {
      entry.offset += layout_.groups_end;
      if (entry.offset - last_mark_ >= kBytesBetweenMarks)
        append(marks_, last_mark_ = entry.offset);
    }
    entries_[entry.hash >> (64 - kPartBits)].put(entry);
  }
  held_bytes_ += piece.entries.size() * sizeof(PackPiece::Entry);
  if (piece.rules) layout_.scores = piece.scores;
  layout_.rules += piece.rules;
  layout_.groups_end += piece.bytes.size();
}

std::vector<Buffer> PackWriter::take_entries() {
  held_bytes_ = 0;
  return std::exchange(entries_, std::vector<Buffer>(kParts));
}

PackWriter::Slots PackWriter::slots(size_t part, Bytes taken) const {
  Slots slots;
  std::vector<PackPiece::Entry>& entries = slots.entries;
  entries.reserve((taken.size + entries_[part].size()) / sizeof(PackPiece::Entry));
  for (Bytes bytes : {taken, entries_[part].bytes()}) {
    for (const char* at = bytes.data; at != bytes.end();) {
      entries.push_back(take<PackPiece::Entry>(at));
    }
  }
  sort_by_hash(entries, kPartBits);
  size_t kept = 0;
  for (size_t i = 0; i < entries.size();) {
    const uint64_t hash = entries[i].hash;
    uint64_t slot = 0;
    for (; i < entries.size() && entries[i].hash == hash; ++i) {
      if (entries[i].offset == PackPiece::kPrefixOnly) {
        slot |= packed::kExtends;
      } else if (const uint64_t first = slot & packed::kOffsetMask) {
        slot |= packed::kRepeats;
        slots.repeats.push_back({first, entries[i].offset});
      } else {
        slot |= entries[i].offset;
      }
    }
    entries[kept++] = {hash, slot};
  }
  entries.resize(kept);
  return slots;
}

Buffer PackWriter::start_index(uint64_t slot_count) {
  Buffer padding;
  padding.append(std::string(-layout_.groups_end % sizeof(packed::Bucket), '\0'));
  layout_.index_begin = layout_.groups_end + padding.size();
  layout_.home_buckets = slot_count / 5 + 1;  // five of seven slots in use
  return padding;
}

// Hashes map to buckets in order, so slots that arrive by rising hash fill the index front to back.
Buffer PackWriter::index(const Slots& slots) {
  Buffer out;
  for (const auto& [hash, slot] : slots.entries) {
    while (written_buckets_ < wide_product_high(hash, layout_.home_buckets)) flush_bucket(out);
    bucket_.slots[filled_slots_++] = hash << packed::kFingerprintShift | slot;
    if (filled_slots_ == packed::kSlotsPerBucket) flush_bucket(out);
  }
  repeats_.insert(repeats_.end(), slots.repeats.begin(), slots.repeats.end());
  return out;
}

void PackWriter::flush_bucket(Buffer& out) {
  bucket_.checksum = bucket_.expected_checksum();
  out.put(std::exchange(bucket_, {}));
  filled_slots_ = 0;
  ++written_buckets_;
}

Buffer PackWriter::finish(const Vocabulary& words, const std::string& model_id) {
  Buffer out;
  flush_bucket(out);
  std::stable_sort(repeats_.begin(), repeats_.end(),
                   [](const auto& a, const auto& b) { return a.first_group < b.first_group; });
  Sections sections{
      {"words", words.lines()}, {"model", model_id}, {"marks", marks_}, {"repeats", ""}};
  append(sections["layout"], layout_);
  for (const packed::Repeat& repeat : repeats_) append(sections["repeats"], repeat);
  out.append(file_trailer(layout_.index_begin + written_buckets_ * sizeof bucket_, sections));
  return out;
}

}  // namespace moses_ff

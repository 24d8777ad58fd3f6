// An occurrence of a rule: a phrase pair with smaller ones cut out of it as gaps. Its words stay in
// the corpus until they are spelled out.
#pragma once

#include "../common/buffer.h"
#include "corpus.h"

namespace moses_ff {

struct Placement {
  // Counted from the beginnings of the phrase pair.
  struct Gap {
    uint8_t source_begin, source_end, target_begin, target_end;
  };

  // These call visit(symbol, its first position in the sentence).
  template <class Visit>
  void for_each_source(const Corpus& corpus, Visit visit) const {
    const Symbol* words = corpus.source.sentence(sentence).begin() + source_begin;
    size_t at = 0;
    for (size_t gap = 0; gap < gap_count; at = gaps[gap++].source_end) {
      for (; at < gaps[gap].source_begin; ++at) visit(words[at], source_begin + at);
      visit(Symbol{kLabelX}, source_begin + at);
    }
    for (; at < source_size; ++at) visit(words[at], source_begin + at);
  }

  template <class Visit>
  void for_each_target(const Corpus& corpus, Visit visit) const {
    const Symbol* words = corpus.target.sentence(sentence).begin() + target_begin;
    for (size_t at = 0;;) {
      size_t stop = target_size, next = kMaxGaps;
      for (size_t gap = 0; gap < gap_count; ++gap) {
        const size_t begin = gaps[gap].target_begin;
        if (begin >= at && begin < stop) stop = begin, next = gap;
      }
      for (; at < stop; ++at) visit(words[at], target_begin + at);
      if (next == kMaxGaps) return;
      visit(static_cast<Symbol>(next), target_begin + at);
      at = gaps[next].target_end;
    }
  }

  RuleHash hash(const Corpus& corpus) const {
    RuleHash hash;
    for_each_source(corpus, [&](Symbol symbol, size_t) { hash.add_source(symbol); });
    for_each_target(corpus, [&](Symbol symbol, size_t) { hash.add_target(symbol); });
    return hash;
  }

  // Of the target side's text, which does not tell one gap from another.
  uint64_t target_text_hash(const Corpus& corpus) const {
    uint64_t hash = kHashSeed;
    for_each_target(corpus,
                    [&](Symbol symbol, size_t) { hash = mix(hash, is_gap(symbol) ? 0 : symbol); });
    return finish_hash(hash);
  }

  void write(Buffer& out) const {
    char* at = out.reserve(4 * kMaxVarintSize + 3 + sizeof gaps);
    for (uint32_t value : {sentence, siblings, uint32_t{source_begin}, uint32_t{target_begin}}) {
      at = store_varint(at, value);
    }
    *at++ = source_size, *at++ = target_size, *at++ = gap_count;
    std::memcpy(at, gaps, sizeof gaps);
    out.commit(at + gap_count * sizeof(Gap));
  }

  // What write() wrote. Spilled files have checksums, so this trusts them.
  static Placement read(const char*& at) {
    Placement read{};
    read.sentence = take_varint(at), read.siblings = take_varint(at);
    read.source_begin = take_varint(at), read.target_begin = take_varint(at);
    read.source_size = *at++, read.target_size = *at++, read.gap_count = *at++;
    for (size_t i = 0; i < read.gap_count; ++i) read.gaps[i] = take<Gap>(at);
    return read;
  }

  uint32_t sentence;
  uint32_t siblings;  // the rules that its phrase pair gives, itself included
  uint16_t source_begin, target_begin;
  uint8_t source_size, target_size, gap_count;
  Gap gaps[kMaxGaps];  // in source order
};

}  // namespace moses_ff

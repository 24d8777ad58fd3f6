// The sentences of one side of a corpus that hold a run of words.
#pragma once

#include <deque>

#include "../common/hash_map.h"
#include "../common/hash_sort.h"
#include "../common/interrupt.h"
#include "../grammar/corpus.h"

namespace moses_ff {

struct Sentences {
  bool has(uint32_t sentence) const {
    if (bits) return bits[sentence / 64] >> sentence % 64 & 1;
    return std::binary_search(list.begin(), list.end(), sentence);
  }

  Slice<uint32_t> list;  // rising
  const uint64_t* bits;  // the same, for a long list; otherwise null
};

class SentenceIndex {
 public:
  SentenceIndex(const Corpus::Text& text, const Interrupt& interrupt)
      : text_(text), bit_words_((text.starts.size() + 62) / 64) {
    struct Run {
      uint64_t hash;
      uint32_t sentence, end;
    };
    std::vector<Run> runs;
    for (uint32_t sentence = 0; sentence + 1 < text.starts.size(); ++sentence) {
      for (uint32_t i = 0; i < text.sentence(sentence).size(); ++i) {
        runs.push_back({kHashSeed, sentence, i});
      }
    }
    for (size_t length = 1; length <= kLongestIndexed && !runs.empty(); ++length) {
      interrupt();
      for (Run& run : runs) {
        run.hash = extend_source_hash(run.hash, text.sentence(run.sentence)[run.end++]);
      }
      sort_by_hash(runs, 0);  // stable, so each run's sentences stay in order
      std::vector<uint32_t>& lists = lists_.emplace_back();
      lists.reserve(runs.size());
      size_t kept = 0;
      for (size_t begin = 0, end; begin < runs.size(); begin = end) {
        const size_t first = lists.size();
        for (end = begin; end < runs.size() && runs[end].hash == runs[begin].hash; ++end) {
          if (end == begin || runs[end].sentence != lists.back())
            lists.push_back(runs[end].sentence);
        }
        const Slice<uint32_t> list(&lists[first], lists.size() - first);
        index_.insert(runs[begin].hash).first = {list, bits_of(list)};
        for (size_t i = begin; list.size() > kFew && i < end; ++i) {
          if (runs[i].end < text.sentence(runs[i].sentence).size()) runs[kept++] = runs[i];
        }
      }
      runs.resize(kept);
    }
  }

  size_t bit_words() const { return bit_words_; }

  // The result may point into `buffer`.
  Sentences find(Slice<Symbol> run, std::vector<uint32_t>& buffer) const {
    uint64_t hash = kHashSeed;
    Sentences found{};
    size_t length = 0;
    do {
      found = index_.find(hash = extend_source_hash(hash, run[length++]));
    } while (length < std::min(run.size(), kLongestIndexed) && found.list.size() > kFew);
    if (length == run.size()) return found;
    buffer.clear();
    for (uint32_t sentence : found.list) {
      const Slice<Symbol> words = text_.sentence(sentence);
      if (std::search(words.begin(), words.end(), run.begin(), run.end()) != words.end()) {
        buffer.push_back(sentence);
      }
    }
    return {buffer, nullptr};
  }

 private:
  // Longer runs, and those that begin with a rare one, are sought in the sentences.
  static constexpr size_t kLongestIndexed = 10, kFew = 3;

  const uint64_t* bits_of(Slice<uint32_t> list) {
    if (list.size() < std::max<size_t>(bit_words_ / 4, 16)) return nullptr;
    std::vector<uint64_t>& bits = bits_.emplace_back(bit_words_);
    for (uint32_t sentence : list) bits[sentence / 64] |= uint64_t{1} << sentence % 64;
    return bits.data();
  }

  const Corpus::Text& text_;
  size_t bit_words_;
  HashMap<Sentences> index_;
  std::deque<std::vector<uint32_t>> lists_;
  std::deque<std::vector<uint64_t>> bits_;
};

}  // namespace moses_ff

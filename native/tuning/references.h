// The references of one sentence, indexed to count the n-grams that a translation shares with them.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "../common/hash.h"
#include "bleu.h"

namespace moses_ff {

class References {
 public:
  // Here and in translations, single spaces separate the words.
  explicit References(const std::vector<std::string>& texts) {
    for (const std::string& text : texts) {
      const std::vector<uint64_t> words = word_hashes(text);
      lengths_.push_back(words.size());
      std::unordered_map<uint64_t, int> counts;
      for_each_ngram(words, [&](uint64_t ngram, int) { return ++counts[ngram]; });
      for (const auto& [ngram, count] : counts) {
        const size_t index = indices_.emplace(ngram, indices_.size()).first->second;
        clips_.resize(indices_.size());
        clips_[index] = std::max(clips_[index], count);
      }
    }
    std::sort(lengths_.begin(), lengths_.end());  // the shorter of two equally close ones counts
  }

  BleuStatistics statistics(std::string_view translation) const {
    const std::vector<uint64_t> words = word_hashes(translation);
    BleuStatistics result;
    const int length = result.length = words.size();
    result.reference_length = *std::min_element(
        lengths_.begin(), lengths_.end(),
        [length](int a, int b) { return std::abs(a - length) < std::abs(b - length); });
    for (int n = 0; n < kBleuOrder; ++n) result.ngrams[n] = std::max(0, length - n);
    std::vector<int> unused = clips_;
    for_each_ngram(words, [&](uint64_t ngram, int n) {
      const auto found = indices_.find(ngram);
      if (found == indices_.end()) return false;
      result.matches[n] += unused[found->second]-- > 0;
      return true;
    });
    return result;
  }

 private:
  static std::vector<uint64_t> word_hashes(std::string_view text) {
    std::vector<uint64_t> hashes;
    for (size_t begin = 0, end; begin < text.size(); begin = end + 1) {
      end = std::min(text.find(' ', begin), text.size());
      hashes.push_back(hash_bytes(text.substr(begin, end - begin)));
    }
    return hashes;
  }

  // `visit` takes an n-gram's hash and n - 1, and says whether to extend the n-gram.
  template <class Visit>
  static void for_each_ngram(const std::vector<uint64_t>& words, Visit visit) {
    for (size_t begin = 0; begin < words.size(); ++begin) {
      uint64_t ngram = kHashSeed;
      for (int n = 0; n < kBleuOrder && begin + n < words.size(); ++n) {
        ngram = mix(ngram, words[begin + n]);
        if (!visit(ngram, n)) break;
      }
    }
  }

  std::vector<int> lengths_;
  std::unordered_map<uint64_t, size_t> indices_;
  std::vector<int> clips_;  // each n-gram's highest count in any one reference
};

}  // namespace moses_ff

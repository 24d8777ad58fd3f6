// Tells whether a source side can match any of some sentences. Any thread may ask.
#pragma once

#include "../common/hash_map.h"
#include "../common/hash_sort.h"
#include "rule.h"

namespace moses_ff {

class InputMatcher {
 public:
  static constexpr size_t kIndexedLength = 5;

  // A match may cover at most `max_span` words.
  InputMatcher(const std::vector<std::vector<std::string>>& sentences, size_t max_span)
      : max_span_(max_span), text_(1, kPadding) {
    for (const std::vector<std::string>& sentence : sentences) {
      for (const std::string& word : sentence) text_.push_back(word_symbol(words_.add(word)));
      text_.resize(text_.size() + max_span + 1, kPadding);  // so that no match leaves its sentence
    }
    struct Run {
      uint64_t hash, position;
    };
    std::vector<Run> runs;
    for (size_t begin = 0; begin < text_.size(); ++begin) {
      uint64_t hash = kHashSeed;
      for (size_t i = begin; i < begin + kIndexedLength && text_[i] != kPadding; ++i) {
        runs.push_back({hash = extend_source_hash(hash, text_[i]), begin});
      }
    }
    sort_by_hash(runs, 0);
    positions_.reserve(runs.size());
    for (const Run& run : runs) {
      positions_.push_back(run.position);
      Slice<size_t>& known = runs_.insert(run.hash).first;
      known = {&positions_.back() - known.size(), known.size() + 1};
    }
  }
  InputMatcher(const InputMatcher&) = delete;

  // The other methods take symbols of this vocabulary.
  const Vocabulary& words() const { return words_; }

  // How many of the first words, up to kIndexedLength, stand together in some sentence.
  size_t reach(Slice<Symbol> words) const {
    uint64_t hash = kHashSeed;
    size_t length = 0;
    while (length < std::min(kIndexedLength, words.size()) &&
           !runs_.find(hash = extend_source_hash(hash, words[length])).empty()) {
      ++length;
    }
    return length;
  }

  // For a source side of another vocabulary, given our symbol for each of its words.
  bool matches(const std::vector<Symbol>& source, const std::vector<Symbol>& symbols) const {
    Symbol ours[kMaxSymbols];
    for (size_t i = 0; i < source.size(); ++i) {
      ours[i] = is_gap(source[i]) ? source[i] : symbols[source[i] - kFirstWord];
    }
    return matches({ours, source.size()});
  }

  bool matches(Slice<Symbol> source) const {
    if (source.size() > max_span_) return false;
    Cursor runs[kMaxGaps + 1];
    size_t count = 0, gaps = 0;
    for (size_t i = 0; i < source.size();) {
      if (is_gap(source[i])) {
        ++gaps, ++i;
        continue;
      }
      const size_t begin = i;
      uint64_t hash = kHashSeed;
      for (; i < source.size() && !is_gap(source[i]); ++i) {
        if (i < begin + kIndexedLength) hash = extend_source_hash(hash, source[i]);
      }
      const Slice<size_t> found = runs_.find(hash);
      if (found.empty()) return false;
      runs[count++] = {{&source[begin], i - begin}, gaps, found.begin(), found.end()};
      gaps = 0;
    }
    return !count || fits(runs, count, gaps);
  }

 private:
  static constexpr Symbol kPadding = 0;

  // A run of words, and the places where it may still be.
  struct Cursor {
    Slice<Symbol> words;
    size_t gaps_before;
    const size_t *at, *end;
  };

  bool advance(Cursor& run, size_t earliest) const {
    run.at = std::lower_bound(run.at, run.end, earliest);
    while (run.at != run.end && !std::equal(run.words.begin(), run.words.end(), &text_[*run.at])) {
      ++run.at;
    }
    return run.at != run.end;
  }

  // Each gap needs a word, so taking every run as early as possible gives the narrowest match.
  bool fits(Cursor* runs, size_t count, size_t gaps_after) const {
    const size_t leading = runs[0].gaps_before;
    for (size_t earliest = leading; advance(runs[0], earliest);) {
      const size_t first = *runs[0].at;
      size_t end = first + runs[0].words.size();
      for (size_t i = 1; i < count; ++i) {
        if (!advance(runs[i], end + runs[i].gaps_before)) return false;
        end = *runs[i].at + runs[i].words.size();
      }
      end += gaps_after;
      const bool is_narrow = end - first + leading <= max_span_;
      if (is_narrow && text_[first - leading] != kPadding && text_[end - 1] != kPadding)
        return true;
      earliest = is_narrow ? first + 1 : end + leading - max_span_;
    }
    return false;
  }

  size_t max_span_;
  Vocabulary words_;
  std::vector<Symbol> text_;
  std::vector<size_t> positions_;  // rising for each run
  HashMap<Slice<size_t>> runs_;
};

}  // namespace moses_ff

// Moses' ConstrainedDecoding: a translation must be one of the sentence's references.
//
// A hypothesis's state is all of its words. One that is no part of a reference scores minus
// infinity, and the search drops it.
#pragma once

#include <cmath>
#include <deque>

#include "../common/hash_map.h"
#include "../grammar/rule_line.h"
#include "feature.h"

namespace moses_ff {

class ForcedDecoding : public Feature {
 public:
  struct Options {
    std::string annotation;  // the key of the references, which have a line each
    size_t most_unknown;     // copied words that may stand for any word of a reference
    bool negates;            // then a whole translation must be no reference
    bool is_soft;            // a breach scores only -1
  };

  explicit ForcedDecoding(Options options) : options_(std::move(options)) {}

  size_t state_size() const override { return sizeof(const Text*); }

  const void* prepare(const RuleView& rule, Arena& arena) const override {
    return arena.make(rule);
  }

  std::unique_ptr<SentenceScorer> initialize_for_input(const Input& input) const override {
    return std::make_unique<References>(options_, input);
  }

 private:
  struct Token {
    uint64_t word;
    bool is_unknown;
  };
  using Text = std::vector<Token>;

  class References : public SentenceScorer {
   public:
    References(const Options& options, const Input& input)
        : options_(options), length_(input.words.size()) {
      for_each_line(input.annotations.at(options.annotation), 1, [&](Bytes line) {
        const std::string marked = "<s> " + line.str() + " </s>";
        references_.emplace_back();
        for (std::string_view rest = marked, word; !(word = take_word(rest)).empty();) {
          references_.back().push_back(hash_bytes(word));
        }
      });
    }

    uint64_t evaluate_when_applied(const AppliedRule& applied, const void* const* gap_states,
                                   void* state, float* scores) override {
      const RuleView& rule = *static_cast<const RuleView*>(applied.prepared);
      text_.clear();
      for (const Word* word : rule.target) {
        if (word->is_gap()) {
          const Text& filler = **static_cast<const Text* const*>(gap_states[word->gap]);
          text_.insert(text_.end(), filler.begin(), filler.end());
        } else {
          text_.push_back({hash_bytes(word->text), rule.table == RuleView::kUnknownWord});
        }
      }
      const bool is_whole = applied.span.end - applied.span.begin == length_;
      const bool fits = options_.negates ? !is_whole || !occurs(true) : occurs(is_whole);
      if (!fits) scores[0] -= options_.is_soft ? 1 : INFINITY;
      if (!fits && !options_.is_soft) text_.clear();  // it is never used

      uint64_t key = kHashSeed;
      for (const Token& token : text_) key = finish_hash(mix(key, token.word + token.is_unknown));
      const Text*& kept = kept_.insert(key).first;
      if (!kept) kept = &texts_.emplace_back(text_);
      new (state) const Text*(kept);
      return key;
    }

   private:
    bool occurs(bool whole) const {
      for (const std::vector<uint64_t>& reference : references_) {
        if (whole && reference.size() != text_.size()) continue;
        for (size_t start = 0; start + text_.size() <= reference.size(); ++start) {
          if (matches(&reference[start])) return true;
        }
      }
      return false;
    }

    bool matches(const uint64_t* words) const {
      size_t unknown = 0;
      for (const Token& token : text_) {
        if (token.word == *words++) continue;
        if (!token.is_unknown || unknown++ == options_.most_unknown) return false;
      }
      return true;
    }

    const Options& options_;
    size_t length_;
    std::vector<std::vector<uint64_t>> references_;
    Text text_;  // of the hypothesis in hand
    std::deque<Text> texts_;
    HashMap<const Text*> kept_;
  };

  Options options_;
};

}  // namespace moses_ff

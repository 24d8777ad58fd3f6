#pragma once

#include "../grammar/corpus.h"
#include "../semantic/trained/trained_encoder.h"
#include "decoration.h"

namespace moses_ff {

class TrainedDecoration : public Decoration {
 public:
  // Without `stores` the rules are only checked, for a table that computes its vectors at lookup.
  TrainedDecoration(const ModelFile& file, const Corpus& corpus, bool stores)
      : encoder_(file), words_(encoder_.words()), stores_(stores) {
    std::vector<uint32_t> ids(kFirstWord);  // by the corpus's symbols
    for (uint32_t i = 0; i < corpus.words.size(); ++i) ids.push_back(words_.add(corpus.words[i]));
    for (size_t sentence = 0; sentence < corpus.sentence_count(); ++sentence) {
      const Slice<Symbol> source = corpus.source.sentence(sentence);
      const Slice<Symbol> target = corpus.target.sentence(sentence);
      for (size_t j = 0; j < target.size(); ++j) {
        for (size_t i : corpus.links_of(sentence, j)) {
          linked_.insert(TrainedEncoder::pair_key(ids[source[i]], ids[target[j]])).first = true;
        }
      }
    }
  }

  const std::string& model_id() const override { return encoder_.model_id(); }
  const Vocabulary& words() const override { return words_; }
  std::unique_ptr<Batch> start_batch() const override { return std::make_unique<Rules>(*this); }

 private:
  class Rules : public Batch {
   public:
    explicit Rules(const TrainedDecoration& decoration) : decoration_(decoration) {}

    void add(const Rule& rule, const std::vector<Symbol>& symbols) override {
      if (decoration_.stores_) decoration_.encoder_.encode(rule, symbols, bytes_);
      storage_.append(bytes_);
      results_.push_back({bytes_, decoration_.finds(rule, symbols)});
    }

    std::vector<Result> finish() override {
      locate(results_);
      return std::move(results_);
    }

   private:
    const TrainedDecoration& decoration_;
    std::string bytes_;
    std::vector<Result> results_;
  };

  // The corpus must have all of a rule's links. The model may have seen only a sample of it.
  bool finds(const Rule& rule, const std::vector<Symbol>& symbols) const {
    const auto id_of = [&](Symbol word) { return symbols[word - kFirstWord] - kFirstWord; };
    bool is_known = false;
    for (const Link& link : rule.links) {
      const uint64_t pair = TrainedEncoder::pair_key(id_of(rule.source[link.source]),
                                                     id_of(rule.target[link.target]));
      if (!linked_.find(pair)) return false;
      is_known = is_known || encoder_.has_pair(pair);
    }
    return is_known;
  }

  TrainedEncoder encoder_;
  Vocabulary words_;      // the model's, and then the corpus's others
  HashMap<bool> linked_;  // the corpus's pairs of words
  bool stores_;
};

}  // namespace moses_ff

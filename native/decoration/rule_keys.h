// Decorates nothing, but notes which rules want the vectors of their fillers.
#pragma once

#include <mutex>

#include "../grammar/corpus.h"
#include "decoration.h"

namespace moses_ff {

class RuleKeys : public Decoration {
 public:
  explicit RuleKeys(std::shared_ptr<const Corpus> corpus) : corpus_(std::move(corpus)) {}

  const std::string& model_id() const override { return no_model_; }
  const Vocabulary& words() const override { return corpus_->words; }
  std::unique_ptr<Batch> start_batch() const override { return std::make_unique<Rules>(*this); }

  // Of the rules so far, in any order.
  mutable std::vector<uint64_t> keys;
  mutable std::vector<uint8_t> gaps;

 private:
  class Rules : public Batch {
   public:
    explicit Rules(const RuleKeys& owner) : owner_(owner) {}

    void add(const Rule& rule, const std::vector<Symbol>& symbols) override {
      ++count_;
      if (has_fillers(rule)) found_.emplace_back(rule_key(rule, symbols), rule.gaps());
    }

    std::vector<Result> finish() override {
      const std::lock_guard<std::mutex> lock(owner_.mutex_);
      for (const auto& [key, gaps] : found_)
        owner_.keys.push_back(key), owner_.gaps.push_back(gaps);
      return std::vector<Result>(count_);
    }

   private:
    const RuleKeys& owner_;
    size_t count_ = 0;
    std::vector<std::pair<uint64_t, uint8_t>> found_;
  };

  std::shared_ptr<const Corpus> corpus_;
  std::string no_model_;
  mutable std::mutex mutex_;
};

}  // namespace moses_ff

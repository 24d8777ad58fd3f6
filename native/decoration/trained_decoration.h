#pragma once

#include "../semantic/rule_encoder.h"
#include "decoration.h"

namespace moses_ff {

class TrainedDecoration : public Decoration {
 public:
  // Without `stores` the rules are only checked, for a table that computes its vectors at lookup.
  TrainedDecoration(const ModelFile& file, bool stores) : encoder_(file), stores_(stores) {}

  const std::string& model_id() const override { return encoder_.model_id(); }
  const Vocabulary& words() const override { return encoder_.words(); }
  std::unique_ptr<Batch> start_batch() const override { return std::make_unique<Rules>(*this); }

 private:
  class Rules : public Batch {
   public:
    explicit Rules(const TrainedDecoration& decoration) : decoration_(decoration) {}

    void add(const Rule& rule, const std::vector<Symbol>& symbols) override {
      if (decoration_.stores_) decoration_.encoder_.encode(rule, symbols, bytes_);
      storage_.append(bytes_);
      results_.push_back({bytes_, decoration_.encoder_.knows(rule, symbols)});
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

  RuleEncoder encoder_;
  bool stores_;
};

}  // namespace moses_ff

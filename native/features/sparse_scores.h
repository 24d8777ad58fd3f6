// The weighted sum of the sparse scores in rules. To the search it is one score, of weight 1.
#pragma once

#include "../common/hash_map.h"
#include "../grammar/rule_line.h"
#include "feature.h"

namespace moses_ff {

class SparseScores : public Feature {
 public:
  using Weights = std::map<std::string, float>;

  // For each table, by the names that its rules use.
  explicit SparseScores(const std::vector<Weights>& tables) : weights_(tables.size()) {
    for (size_t table = 0; table < tables.size(); ++table) {
      for (const auto& [name, weight] : tables[table]) {
        weights_[table].insert(key_of(name)).first = weight;
      }
    }
  }

  bool uses_isolation() const override { return true; }

  void evaluate_in_isolation(const RuleView& rule, float* scores) const override {
    for_each_sparse_score(view(rule.sparse), [&](std::string_view name, float value) {
      scores[0] += value * weights_[rule.table].find(key_of(name));
    });
  }

 private:
  static uint64_t key_of(std::string_view name) { return finish_hash(hash_bytes(name)); }

  std::vector<HashMap<float>> weights_;
};

}  // namespace moses_ff

// The features that look at a rule alone.
#pragma once

#include "feature.h"

namespace moses_ff {

class IsolatedFeature : public Feature {
  bool uses_isolation() const override { return true; }
  bool reads_words_in_isolation() const override { return false; }
};

class WordPenalty : public IsolatedFeature {
  void evaluate_in_isolation(const RuleView& rule, float* scores) const override {
    scores[0] -= rule.target.size() - rule.gaps;
  }
};

class PhrasePenalty : public IsolatedFeature {
  void evaluate_in_isolation(const RuleView&, float* scores) const override { scores[0] += 1; }
};

class UnknownWordPenalty : public IsolatedFeature {
  void evaluate_in_isolation(const RuleView& rule, float* scores) const override {
    if (rule.table == RuleView::kUnknownWord) scores[0] -= 100;
  }
};

// A control for the semantic features: the gaps that are filled, but for those of the glue rules.
class SubstitutionCount : public IsolatedFeature {
  void evaluate_in_isolation(const RuleView& rule, float* scores) const override {
    if (rule.label == kLabelX) scores[0] += rule.gaps;
  }
};

// The scores that one table gives its rules.
class TableScores : public IsolatedFeature {
 public:
  TableScores(int table, size_t size) : table_(table), size_(size) {}

  size_t size() const override { return size_; }

  void evaluate_in_isolation(const RuleView& rule, float* scores) const override {
    if (rule.table == table_) {
      for (size_t i = 0; i < size_; ++i) scores[i] += rule.table_scores[i];
    } else if (rule.table == RuleView::kSupplied && table_ == 0) {
      // As in Moses, the first table's scores share that of a supplied translation.
      for (size_t i = 0; i < size_; ++i) scores[i] += rule.table_scores[0] / size_;
    }
  }

 private:
  int table_;
  size_t size_;
};

}  // namespace moses_ff

// A feature whose hooks are C functions. python/feature.pyx supplies them for users' own features.
#pragma once

#include <exception>

#include "feature.h"

namespace moses_ff {

// A hook returns -1 after a failure whose cause its owner keeps. What is prepared is a RuleView.
struct FeatureCallbacks {
  void* owner;
  size_t size;
  bool uses_isolation, uses_source_context, has_state;
  int (*evaluate_in_isolation)(void* owner, const RuleView&, float* scores);
  int (*initialize_for_input)(void* owner, const std::vector<std::string>& words, void** sentence);
  int (*evaluate_with_source_context)(void* owner, void* sentence, const AppliedRule&,
                                      float* scores);
  int (*evaluate_when_applied)(void* owner, void* sentence, const AppliedRule&,
                               const uint64_t* gap_states, uint64_t* state, float* scores);
  void (*release_sentence)(void* sentence);
};

struct CallbackFailed : std::exception {};

class CallbackFeature : public Feature {
 public:
  explicit CallbackFeature(const FeatureCallbacks& hooks) : hooks_(hooks) {}

  size_t size() const override { return hooks_.size; }
  bool uses_isolation() const override { return hooks_.uses_isolation; }
  bool uses_source_context() const override { return hooks_.uses_source_context; }
  size_t state_size() const override { return hooks_.has_state ? sizeof(uint64_t) : 0; }

  void evaluate_in_isolation(const RuleView& rule, float* scores) const override {
    check(hooks_.evaluate_in_isolation(hooks_.owner, rule, scores));
  }

  const void* prepare(const RuleView& rule, Arena& arena) const override {
    return arena.make(rule);
  }

  std::unique_ptr<SentenceScorer> initialize_for_input(const Input& input) const override {
    return std::make_unique<Scorer>(hooks_, input.words);
  }

 private:
  static void check(int status) {
    if (status) throw CallbackFailed();
  }

  class Scorer : public SentenceScorer {
   public:
    Scorer(const FeatureCallbacks& hooks, const std::vector<std::string>& words) : hooks_(hooks) {
      check(hooks.initialize_for_input(hooks.owner, words, &sentence_));
    }
    ~Scorer() override { hooks_.release_sentence(sentence_); }

    void evaluate_with_source_context(const AppliedRule& applied, float* scores) override {
      check(hooks_.evaluate_with_source_context(hooks_.owner, sentence_, applied, scores));
    }

    uint64_t evaluate_when_applied(const AppliedRule& applied, const void* const* gap_states,
                                   void* state, float* scores) override {
      uint64_t gaps[kMaxGaps], reached = 0;
      for (size_t gap = 0; gap < applied.gap_count; ++gap)
        gaps[gap] = moses_ff::load<uint64_t>(gap_states[gap]);
      check(hooks_.evaluate_when_applied(hooks_.owner, sentence_, applied, gaps, &reached, scores));
      store(static_cast<char*>(state), reached);
      return finish_hash(mix(kHashSeed, reached));
    }

   private:
    const FeatureCallbacks& hooks_;
    void* sentence_ = nullptr;
  };

  FeatureCallbacks hooks_;
};

}  // namespace moses_ff

#include "semantic.h"

#include "../common/buffer.h"
#include "../search/grammar.h"
#include "../semantic/semantic_scorer.h"
#include "../semantic/two_pass.h"

namespace moses_ff {
namespace {

AppliedRule applied_rule(const Application& applied) {
  return {static_cast<const char*>(applied.prepared), applied.rule.source.size(), applied.span,
          applied.gaps, applied.rule.gaps};
}

// What the semantic features do with the tables and their rules.
template <class Scorer>
class VectorFeature : public Feature {
 public:
  explicit VectorFeature(std::unique_ptr<Scorer> scorer) : scorer_(std::move(scorer)) {}

  void load(const Grammar& grammar) override {
    symbols_.clear();
    bool decorated = false;
    for (const Grammar::Table& table : grammar.tables()) {
      symbols_.emplace_back();
      if (table.rules->model_id().empty()) continue;
      scorer_->require_model(table.rules->model_id());
      decorated = true;
      if (const RuleEncoder* encoder = scorer_->encoder()) {
        add_symbols(table.rules->words(), encoder->words(), symbols_.back());
      }
    }
    VectorReader::require_vectors(decorated);
  }

  const void* prepare(const RuleView& rule, Arena& arena) const override {
    thread_local std::string computed, unpacked;
    Bytes vectors = rule.vectors;
    if (!vectors.size && rule.stored && !symbols_[rule.table].empty()) {
      scorer_->encoder()->encode(*rule.stored, symbols_[rule.table], computed);
      vectors = computed;
    }
    if (!vectors.size) return nullptr;
    scorer_->unpack(vectors, rule.source.size(), rule.gaps, unpacked);
    return arena.copy<char>({unpacked.data(), unpacked.size()}).begin();
  }

 protected:
  std::unique_ptr<Scorer> scorer_;

 private:
  std::vector<std::vector<Symbol>> symbols_;  // the encoder's, for each decorated table's words
};

class SemanticNonterminal : public VectorFeature<RuleScorer> {
 public:
  explicit SemanticNonterminal(const SemanticOptions& options)
      : VectorFeature(make_scorer(options)), size_(score_count(options)) {}

  size_t size() const override { return size_; }
  bool uses_source_context() const override { return true; }

  std::unique_ptr<SentenceScorer> initialize_for_input(const Input& input) const override {
    return std::make_unique<Sentence>(scorer_->start_sentence(input.words));
  }

 private:
  class Sentence : public SentenceScorer {
   public:
    explicit Sentence(std::unique_ptr<RuleScorer::Sentence> spans) : spans_(std::move(spans)) {}

    void evaluate_with_source_context(const Application& applied, float* scores) override {
      spans_->score(applied_rule(applied), scores);
    }

   private:
    std::unique_ptr<RuleScorer::Sentence> spans_;
  };

  size_t size_;
};

class SemanticTwoPass : public VectorFeature<TwoPassScorer> {
 public:
  explicit SemanticTwoPass(const SemanticOptions& options)
      : VectorFeature(std::make_unique<TwoPassScorer>(options)),
        has_file_(!options.input_file.empty()) {}

  size_t state_size() const override { return sizeof(Yield); }

  std::unique_ptr<SentenceScorer> initialize_for_input(const Input& input) const override {
    return std::make_unique<Sentence>(
        *scorer_, has_file_ ? scorer_->listed_phrases(input.words) : input.first_pass_phrases);
  }

 private:
  class Sentence : public SentenceScorer {
   public:
    Sentence(const TwoPassScorer& scorer, const std::string& phrases) : phrases_(scorer, phrases) {}

    uint64_t evaluate_when_applied(const Application& applied, const void* const* gap_states,
                                   void* state, float* scores) override {
      const Yield* gaps[kMaxGaps];
      for (size_t i = 0; i < applied.rule.gaps; ++i)
        gaps[i] = static_cast<const Yield*>(gap_states[i]);
      scores[0] += phrases_.score(applied_rule(applied), gaps);
      Yield words = applied.rule.label == kLabelS ? phrases_.forgotten() : Yield();
      for (const Word* word : applied.rule.target) {
        if (!words.scale) break;
        words.append(word->is_gap() ? *gaps[word->gap] : Yield(bytes_of(word->text)));
      }
      return (new (state) Yield(phrases_.state_of(words)))->key();
    }

   private:
    TwoPassScorer::Sentence phrases_;
  };

  bool has_file_;
};

}  // namespace

std::shared_ptr<Feature> load_semantic_feature(const SemanticOptions& options) {
  if (options.is_two_pass) return std::make_shared<SemanticTwoPass>(options);
  return std::make_shared<SemanticNonterminal>(options);
}

}  // namespace moses_ff

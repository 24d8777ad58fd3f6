#include "language_model.h"

#include <cmath>

#include "../features/grammar.h"
#include "join_cache.h"
#include "lm/model.hh"

namespace moses_ff {
namespace {

using lm::ngram::ChartState;

constexpr float kLn10 = 2.30258509299405f;

// A rule's target side as runs of words and gaps. Each run is scored once, on its own, so applying
// the rule only has to score the n-grams that cross from one piece into the next.
struct PreparedRule {
  struct Piece {
    const Fragment* words;  // or null for a gap
    int gap;
  };

  Slice<Piece> pieces;
  float inner_score;
};

template <class Model>
class LanguageModel : public Feature {
 public:
  LanguageModel(const std::string& path, const lm::ngram::Config& config, bool counts_unknown)
      : model_(path.c_str(), config), counts_unknown_(counts_unknown) {}

  size_t size() const override { return 1 + counts_unknown_; }
  bool uses_isolation() const override { return counts_unknown_; }
  bool has_estimate() const override { return true; }
  size_t state_size() const override { return sizeof(Fragment); }

  void load(const Grammar& grammar) override {
    indices_.clear();
    for (const Word& word : grammar.words()) indices_.push_back(look_up(word));
  }

  void evaluate_in_isolation(const RuleView& rule, float* scores) const override {
    for (const Word* word : rule.target) scores[1] += !word->is_gap() && !index_of(*word);
  }

  float estimate(Slice<const Word*> target, float floor) const override {
    return std::min(0.0f, kLn10 * score_runs(target, floor, [](const ChartState*, int) {}));
  }

  const void* prepare(const RuleView& rule, Arena& arena) const override {
    PreparedRule::Piece pieces[2 * kMaxGaps + 1];
    size_t count = 0;
    const float inner_score =
        score_runs(rule.target, -INFINITY, [&](const ChartState* words, int gap) {
          pieces[count++] = {words ? arena.make(Fragment(arena.make(*words))) : nullptr, gap};
        });
    if (!count) pieces[count++] = {arena.make(Fragment(arena.make(ChartState{}))), -1};
    return arena.make(PreparedRule{arena.copy<PreparedRule::Piece>({pieces, count}), inner_score});
  }

  std::unique_ptr<SentenceScorer> initialize_for_input(const Input&) const override {
    return std::make_unique<Scorer>(model_);
  }

 private:
  class Scorer : public SentenceScorer {
   public:
    explicit Scorer(const Model& model) : joins_(model) {}

    uint64_t evaluate_when_applied(const AppliedRule& applied, const void* const* gap_states,
                                   void* state, float* scores) override {
      const PreparedRule& rule = *static_cast<const PreparedRule*>(applied.prepared);
      const auto fragment = [&](const PreparedRule::Piece& piece) {
        return piece.words ? piece.words : static_cast<const Fragment*>(gap_states[piece.gap]);
      };
      Fragment joined = *fragment(rule.pieces[0]);
      float score = rule.inner_score;
      for (size_t i = 1; i < rule.pieces.size(); ++i) {
        score += joins_.append(joined, *fragment(rule.pieces[i]));
      }
      scores[0] += kLn10 * score;
      new (state) Fragment(joined);
      return joined.hash();
    }

   private:
    JoinCache<Model> joins_;
  };

  lm::WordIndex look_up(const Word& word) const {
    return model_.GetVocabulary().Index(StringPiece(word.text.data(), word.text.size()));
  }

  lm::WordIndex index_of(const Word& word) const {
    return word.id == kNoWord ? look_up(word) : indices_[word.id];
  }

  // Calls visit(state, -1) for each run and visit(null, number) for each gap. Returns log10, as
  // soon as the natural logarithm falls below `floor`.
  template <class Visit>
  float score_runs(Slice<const Word*> words, float floor, Visit visit) const {
    float total = 0;
    for (size_t i = 0; i < words.size();) {
      if (words[i]->is_gap()) {
        visit(nullptr, words[i++]->gap);
        continue;
      }
      ChartState state{};
      lm::ngram::RuleScore<Model> scorer(model_, state);
      if (i == 0 && words[0]->text == "<s>") scorer.BeginSentence(), ++i;
      for (; i < words.size() && !words[i]->is_gap(); ++i) {
        scorer.Terminal(index_of(*words[i]));
        if (const float so_far = total + scorer.Finish(); kLn10 * so_far < floor) return so_far;
      }
      total += scorer.Finish();
      visit(&state, -1);
    }
    return total;
  }

  Model model_;
  bool counts_unknown_;
  std::vector<lm::WordIndex> indices_;  // by Word::id
};

lm::ngram::Config quiet_config() {
  lm::ngram::Config config;
  config.messages = nullptr;
  config.show_progress = false;
  return config;
}

// KenLM's messages begin with a line that says where in its source they were raised.
template <class Work>
auto with_plain_errors(Work work) {
  try {
    return work();
  } catch (const util::Exception& error) {
    const std::string message = error.what();
    throw InputError(message.substr(message.find('\n') + 1));
  }
}

}  // namespace

std::shared_ptr<Feature> load_language_model(const std::string& path, bool lazily,
                                             bool counts_unknown) {
  using namespace lm::ngram;
  Config config = quiet_config();
  config.load_method = lazily ? util::LAZY : util::POPULATE_OR_READ;
  return with_plain_errors([&]() -> std::shared_ptr<Feature> {
    ModelType type = PROBING;
    RecognizeBinary(path.c_str(), type);
    switch (type) {
      case PROBING:
        return std::make_shared<LanguageModel<ProbingModel>>(path, config, counts_unknown);
      case REST_PROBING:
        return std::make_shared<LanguageModel<RestProbingModel>>(path, config, counts_unknown);
      case TRIE:
        return std::make_shared<LanguageModel<TrieModel>>(path, config, counts_unknown);
      case QUANT_TRIE:
        return std::make_shared<LanguageModel<QuantTrieModel>>(path, config, counts_unknown);
      case ARRAY_TRIE:
        return std::make_shared<LanguageModel<ArrayTrieModel>>(path, config, counts_unknown);
      case QUANT_ARRAY_TRIE:
        return std::make_shared<LanguageModel<QuantArrayTrieModel>>(path, config, counts_unknown);
    }
    throw InputError("a kind of KenLM file that this version does not know");
  });
}

std::vector<std::vector<int>> matched_ngram_lengths(
    const std::string& path, const std::vector<std::vector<std::string>>& sentences) {
  lm::ngram::Config config = quiet_config();
  config.load_method = util::LAZY;
  const std::unique_ptr<lm::base::Model> model(
      with_plain_errors([&] { return lm::ngram::LoadVirtual(path.c_str(), config); }));
  std::vector<std::vector<int>> lengths;
  for (const std::vector<std::string>& words : sentences) {
    lm::ngram::State state, next;
    model->BeginSentenceWrite(&state);
    lengths.emplace_back();
    for (const std::string& word : words) {
      const lm::WordIndex index = model->BaseVocabulary().Index(word);
      const int length = model->BaseFullScore(&state, index, &next).ngram_length;
      lengths.back().push_back(index == model->BaseVocabulary().NotFound() ? 0 : length);
      state = next;
    }
  }
  return lengths;
}

void build_binary_lm(const std::string& arpa_path, const std::string& output_path) {
  lm::ngram::Config config = quiet_config();
  config.write_mmap = output_path.c_str();
  config.write_method = lm::ngram::Config::WRITE_AFTER;  // a full disk is then an error, not SIGBUS
  with_plain_errors([&] { lm::ngram::ProbingModel(arpa_path.c_str(), config); });
}

}  // namespace moses_ff

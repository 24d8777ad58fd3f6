// The target-context scores. A hypothesis's state is its first and last few words with their
// source positions: the target-side vector of the nonterminal that it fills.
//
// Its first words are scored with what little history they have, and again once words are put
// before them. So the total is that of the whole translation read from left to right.
#pragma once

#include "../scorer.h"
#include "context_network.h"

namespace moses_ff {

class ContextScorer : public Scorer {
 public:
  static ScorerType type() {
    ScorerType type;
    type.feature = "SemanticContext";
    type.model_kind = "trained";
    type.keys = {{"fillers", {"seen", "hidden"}}};
    type.score_names = {"context", "jumps"};
    type.usual_weights = {0.7, 0.25};
    type.uses_source_context = false;
    type.has_state = type.suits_phrases = true;
    return type;
  }

  ContextScorer(const ModelFile& file, const Settings& settings)
      : Scorer(file),
        network_(with_context(file)),
        hides_fillers_(settings["fillers"] == "hidden"),
        start_(network_.number_of(std::string("<s>"))),
        end_(network_.number_of(std::string("</s>"))) {}

  void accept_table(const std::string&) const override {}
  void require_vectors() const override {}

  size_t state_size() const override { return sizeof(State); }

  // A Part for each target symbol, and one for the end.
  void prepare(const RuleToScore& rule, std::string& prepared) const override {
    prepared.resize((rule.target.size() + 1) * sizeof(Part));
    Part part = {0, Part::kEnd, 0};
    for (size_t j = rule.target.size();; part = part_of(rule, --j)) {
      std::memcpy(&prepared[j * sizeof part], &part, sizeof part);
      if (j == 0) return;
    }
  }

  std::unique_ptr<SentenceScorer> initialize_for_input(const Input& input) const override {
    if (input.words.size() >= ContextNetwork::kNoSource) throw InputError("too long a sentence");
    return std::unique_ptr<SentenceScorer>(new Reader(*this, input.words));
  }

 private:
  typedef ContextNetwork::Scores Scores;

  struct Part {
    enum Kind : uint16_t { kLinked, kUnlinked, kGap, kEnd };

    uint32_t word;  // or the gap's number
    Kind kind;
    uint16_t symbol;  // on the source side: the middle one that a word is linked to
  };

  struct alignas(8) State {
    uint32_t first_words[kHistory], last_words[kHistory];  // the latter with the latest first
    uint16_t first_sources[kHistory], last_source;
    uint32_t size;    // of the first words; all of them after <s>, which ends every history
    Scores estimate;  // what they have scored so far
  };

  static const ModelFile& with_context(const ModelFile& file) {
    if (file.has_section("context/words")) return file;
    throw InputError(file.name() + " has no target-context model, so it serves only " +
                     "SemanticNonterminal; train a new one to use SemanticContext");
  }

  Part part_of(const RuleToScore& rule, size_t j) const {
    if (rule.target[j].gap >= 0) return Part{uint32_t(rule.target[j].gap), Part::kGap, 0};
    uint8_t linked[kMaxSymbols];
    size_t count = 0;
    for (const Link& link : rule.links) {
      const bool fits =
          link.source < std::min(rule.source_size, kMaxSymbols) && count < kMaxSymbols;
      if (link.target == j && fits) linked[count++] = link.source;
    }
    const uint32_t word = network_.number_of(rule.target[j].word);
    if (!count) return Part{word, Part::kUnlinked, 0};
    std::sort(linked, linked + count);
    return Part{word, Part::kLinked, linked[(count - 1) / 2]};
  }

  class Reader : public SentenceScorer {
   public:
    Reader(const ContextScorer& scorer, const std::vector<std::string>& words)
        : scorer_(scorer),
          network_(scorer.network_, words),
          last_(words.size() - 1),
          cache_(kSize) {
      std::fill_n(empty_.last_words, kHistory, scorer.network_.no_word());
      empty_.last_source = ContextNetwork::kNoSource;
    }

    uint64_t evaluate_when_applied(const AppliedRule& rule, const void* const* gap_states,
                                   void* state, float* scores) override {
      const State* const* gaps = reinterpret_cast<const State* const*>(gap_states);
      State& text = *new (state) State(empty_);
      total_ = Scores{0, 0};
      for (const char* at = static_cast<const char*>(rule.prepared);; at += sizeof(Part)) {
        const Part part = load<Part>(at);
        if (part.kind == Part::kEnd) break;
        if (part.kind == Part::kGap) {
          if (scorer_.hides_fillers_) text = empty_;
          append(text, *gaps[part.word]);
        } else if (part.word == scorer_.start_ && !text.size) {
          text.size = kHistory, text.last_words[0] = part.word, text.last_source = 0;
        } else {
          append(text, part.word, part.word == scorer_.end_ ? last_ : source(rule, at, gaps, text));
        }
      }
      if (scorer_.hides_fillers_) text = empty_;
      scores[0] += total_.word;
      scores[1] += total_.jump;
      return hash_bytes(Bytes(static_cast<const char*>(state), offsetof(State, estimate)));
    }

   private:
    enum { kBits = 13, kSize = 1 << kBits };

    struct Entry {
      uint64_t key;
      Scores scores;
    };

    // A word without links takes the source of the next word in the rule or its gaps that has one,
    // or else that of the word before it.
    static uint16_t source(const AppliedRule& rule, const char* at, const State* const* gaps,
                           const State& before) {
      for (;; at += sizeof(Part)) {
        const Part part = load<Part>(at);
        if (part.kind == Part::kLinked) return rule.position_of(part.symbol);
        if (part.kind == Part::kGap && gaps[part.word]->size) {
          return gaps[part.word]->first_sources[0];
        }
        if (part.kind == Part::kEnd) return before.size ? before.last_source : rule.span.begin;
      }
    }

    void append(State& text, const State& filler) {
      if (!text.size) return void(text = filler);
      total_.word -= filler.estimate.word;
      total_.jump -= filler.estimate.jump;
      for (uint32_t i = 0; i < filler.size; ++i) {
        append(text, filler.first_words[i], filler.first_sources[i]);
      }
      if (filler.size < kHistory) return;
      std::copy_n(filler.last_words, kHistory, text.last_words);
      text.last_source = filler.last_source;
    }

    void append(State& text, uint32_t word, uint16_t source) {
      uint64_t key =
          mix(kHashSeed, uint64_t(word) << 32 | uint32_t(source) << 16 | text.last_source);
      for (int i = 0; i < kHistory; ++i) key = mix(key, text.last_words[i]);
      Entry& entry = cache_[key >> (64 - kBits)];
      if (entry.key != key) {
        ContextNetwork::Query query = {word, {}, source, text.last_source};
        std::copy_n(text.last_words, kHistory, query.history);
        entry = Entry{key, network_.score(query)};
      }
      total_.word += entry.scores.word;
      total_.jump += entry.scores.jump;
      if (text.size < kHistory) {
        text.estimate.word += entry.scores.word;
        text.estimate.jump += entry.scores.jump;
        text.first_words[text.size] = word;
        text.first_sources[text.size++] = source;
      }
      for (int i = kHistory - 1; i > 0; --i) text.last_words[i] = text.last_words[i - 1];
      text.last_words[0] = word;
      text.last_source = source;
    }

    const ContextScorer& scorer_;
    ContextNetwork::Sentence network_;
    uint16_t last_;  // the position of </s>
    State empty_ = {};
    Scores total_;
    std::vector<Entry> cache_;  // a later one replaces an earlier one
  };

  ContextNetwork network_;
  bool hides_fillers_;  // a control: no history crosses the edge of a rule
  uint32_t start_, end_;
};

}  // namespace moses_ff

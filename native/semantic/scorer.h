// The contract between a model and the decoders. Ours (features/scorer_feature.h) and Moses
// (moses/scorer_feature.h) each run any Scorer, and Python asks registry.h what there is.
//
// A model is a subclass of Scorer with a line in registry.h. It has
//
//   static ScorerType type();  // all that is known before anything is loaded
//   MyScorer(const ModelFile&, const Settings&);
//
// A decoder calls accept_table() for each decorated table, then require_vectors(), and then
//
//   sentence = scorer.initialize_for_input(input);
//   scorer.prepare(rule, prepared);                                       // before its first use
//   sentence->evaluate_with_source_context(applied, scores);              // for a rule over a span
//   sentence->evaluate_when_applied(applied, gap_states, state, scores);  // for each hypothesis
//
// Pitfalls:
// - Threads share a scorer. A SentenceScorer belongs to one, and is the place for caches.
// - Any call may be repeated or its result reused, so it must depend on its arguments alone.
// - A state must hold all that later scores depend on, such as the boundary words and their source
//   positions. N-best lists swap hypotheses with equal states, and do not score them again.
// - Glue rules, unknown words and translations from the input are rules too, without vectors.
// - A phrase is a rule without gaps. Phrase-based search joins them as the glue rules would.
// - Moses compiles this: use header-only C++11, and throw InputError for what a user can mend.
#pragma once

#include <atomic>

#include "../common/span.h"
#include "../grammar/rule.h"
#include "../grammar/vector_property.h"
#include "core/model_file.h"
#include "core/settings.h"

namespace moses_ff {

class Scorer;

// A decoder needs this to check a line and to count its weights, so no model is opened for it.
struct ScorerType {
  bool has_key(const std::string& name) const {
    const auto is_it = [&](const Key& key) { return key.name == name; };
    return name == "path" || name == input_key || std::any_of(keys.begin(), keys.end(), is_it);
  }

  std::string feature;  // the first word of its line in moses.ini
  // Types may share that word if they agree in has_state. A line then has the first one whose
  // marker it bears: "key=value", "key=" for any value, or "" for any line.
  std::string marker;
  std::string model_kind;  // of the file that path= names
  std::vector<Key> keys;   // besides path=, and those of every feature
  // A key, if any, that names a file with an entry for each input sentence. Without that file our
  // decoder may pass the entry as an annotation, and Moses refuses the line.
  std::string input_key;
  std::vector<std::string> score_names;
  // For scores that rise with the fit, their usual weights as shares of the language model's.
  // Tuning leans towards these, and stays above 0.
  std::vector<float> usual_weights;
  bool uses_source_context = true, has_state = false;  // which of the two hooks to call
  bool suits_phrases = false;  // whether it has anything to say in a phrase-based search
  void (*check)(const Settings&) = nullptr;                      // for what `keys` cannot say
  Scorer* (*make)(const ModelFile&, const Settings&) = nullptr;  // the registry sets it
};

struct TargetSymbol {
  Bytes word;
  int gap;  // its number in source order, or -1 for a word
};

// A rule, wherever it may be applied. What it points to is valid only during prepare().
struct RuleToScore {
  // Of the glue rules, only S → S X has no terminal.
  bool joins_glue() const { return !vectors.size && gap_count == source_size; }

  Label label;
  size_t source_size, gap_count;
  Slice<TargetSymbol> target;
  Slice<Link> links;  // of the gaps too, in any order
  Bytes vectors;      // from its table or from encoder(); none if it has none
};

// A rule over a span of the input.
struct AppliedRule {
  // Calls visit(position in the input, is a gap) for each symbol of the source side.
  template <class Visit>
  void for_each_symbol(Visit visit) const {
    for (uint32_t at = span.begin, gap = 0; at < span.end;) {
      const bool is_gap = gap < gap_count && gaps[gap].begin == at;
      visit(at, is_gap);
      at = is_gap ? gaps[gap++].end : at + 1;
    }
  }

  // Where in the input a symbol of the source side begins.
  uint32_t position_of(uint32_t symbol) const {
    uint32_t at = span.begin + symbol;
    for (size_t gap = 0; gap < gap_count && gaps[gap].begin < at; ++gap) {
      at += gaps[gap].end - gaps[gap].begin - 1;
    }
    return at;
  }

  const void* prepared;  // not aligned; null if prepare() wrote nothing
  Span span;
  const Span* gaps;  // in source order
  size_t gap_count;
};

// What comes with a sentence for the scorers to read, each under its input_key.
typedef std::map<std::string, std::string> Annotations;

struct Input {
  const std::vector<std::string>& words;  // with <s> and </s>
  const Annotations& annotations;
};

// Two of the hooks have Moses' names. All add to `scores`, which has a value for each score name.
class SentenceScorer {
 public:
  virtual ~SentenceScorer() {}

  // For what depends on the input but not on the translations in the gaps. It is not called for a
  // rule with nothing prepared.
  virtual void evaluate_with_source_context(const AppliedRule&, float* /*scores*/) {}

  // A phrase-based search reorders without rules. So this is for two spans, not always adjacent,
  // of which the second is translated before the first.
  virtual void evaluate_swap(Span /*first*/, Span /*second*/, float* /*scores*/) {}

  // For what depends on those translations, through the states that this hook gave them. Writes
  // the new hypothesis's state, as plain bytes aligned to eight, and returns its hash: hypotheses
  // with equal hashes recombine.
  virtual uint64_t evaluate_when_applied(const AppliedRule&, const void* const* /*gap_states*/,
                                         void* /*state*/, float* /*scores*/) {
    return 0;
  }
};

// For a model whose vectors follow from the rule alone, so that a packed table stores none.
class RuleEncoder {
 public:
  virtual ~RuleEncoder() {}
  virtual const Vocabulary& words() const = 0;

  // `symbols` has the symbol among words() of each word in the rule's own vocabulary, or a later
  // one for a word that the model lacks.
  virtual void encode(const Rule&, const std::vector<Symbol>& symbols, std::string&) const = 0;
};

class Scorer {
 public:
  explicit Scorer(const ModelFile& file) : file_(file) {}
  virtual ~Scorer() {}

  virtual size_t state_size() const { return 0; }  // with has_state, a multiple of eight
  virtual const RuleEncoder* encoder() const { return nullptr; }

  // Appends to the empty `prepared` all that the hooks need of the rule, in any layout.
  virtual void prepare(const RuleToScore&, std::string& prepared) const = 0;

  // The input is valid only during the call.
  virtual std::unique_ptr<SentenceScorer> initialize_for_input(const Input&) const = 0;

  // Another model's vectors, or none at all, would give wrong scores without a word. A model that
  // reads no vectors overrides both of these to do nothing.
  virtual void accept_table(const std::string& model_id) const {
    if (model_id != file_.id()) {
      throw InputError("the rule table was decorated with the vector model " + model_id + ", but " +
                       file_.name() + " is the model " + file_.id() +
                       "; use the first, or run decorate-rules again with this one");
    }
    if (!has_vectors_) has_vectors_ = true;
  }

  virtual void require_vectors() const {
    if (has_vectors_) return;
    throw InputError("no rule table has semantic vectors; add them with decorate-rules");
  }

 private:
  ModelFile file_;
  mutable std::atomic<bool> has_vectors_{false};
};

}  // namespace moses_ff

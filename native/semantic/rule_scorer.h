// What both decoders ask of a semantic feature.
//
//   scorer.require_model(table's model id);                     // for each decorated table
//   scorer.unpack(rule's vectors, symbols, gaps, unpacked);     // once a rule
//   sentence = scorer.start_sentence(words);                    // with <s> and </s>
//   sentence->score(AppliedRule{unpacked, ...}, scores);        // for each application
//
// The scorer is shared between threads, and a sentence belongs to one.
#pragma once

#include "../common/span.h"
#include "model_file.h"
#include "semantic_options.h"

namespace moses_ff {

class RuleEncoder;

struct AppliedRule {
  // Of the glue rules, only S → S X has no terminal.
  bool joins_glue() const { return !vectors && gap_count == symbols; }

  const char* vectors;  // unpacked, or null for a rule without any
  size_t symbols;       // on the source side
  Span span;
  const Span* gaps;
  size_t gap_count;
};

// The model that a feature and the tables must have in common.
class VectorReader {
 public:
  explicit VectorReader(const ModelFile& file) : file_(file) {}
  virtual ~VectorReader() {}

  static ModelFile model_of(const SemanticOptions& options) {
    if (options.path.empty()) throw InputError("path= must name the vector model");
    return ModelFile(options.path);
  }

  static void require_vectors(bool some_table_has_them) {
    if (some_table_has_them) return;
    throw InputError("no rule table has semantic vectors; add them with decorate-rules");
  }

  void require_model(const std::string& id_in_table) const {
    if (id_in_table == file_.id()) return;
    throw InputError("the rule table was decorated with the vector model " + id_in_table +
                     ", but " + file_.name() + " is the model " + file_.id() +
                     "; use the first, or run decorate-rules again with this one");
  }

  virtual void unpack(Bytes vectors, size_t symbols, size_t gaps, std::string& unpacked) const = 0;

  // For a model whose vectors follow from the rule alone, so that a packed table stores none.
  virtual const RuleEncoder* encoder() const { return nullptr; }

 private:
  ModelFile file_;
};

class RuleScorer : public VectorReader {
 public:
  class Sentence {
   public:
    virtual ~Sentence() {}
    virtual void score(const AppliedRule& rule, float* scores) = 0;  // adds to them
  };

  using VectorReader::VectorReader;

  virtual std::unique_ptr<Sentence> start_sentence(const std::vector<std::string>& words) const = 0;
};

}  // namespace moses_ff

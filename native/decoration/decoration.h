// A way to give rules their vectors.
#pragma once

#include <memory>

#include "../common/buffer.h"
#include "../grammar/rule.h"

namespace moses_ff {

inline bool has_fillers(const Rule& rule) { return rule.label == kLabelX && rule.gaps() > 0; }

class Decoration {
 public:
  struct Result {
    Bytes vectors;  // as the model's scorer reads them, or none
    bool is_found;  // in the corpus
  };

  // Takes a chunk's rules, and then answers for all of them together, in their order.
  class Batch {
   public:
    virtual ~Batch() = default;
    // `symbols` has the symbol among words() of each word in the rule's own vocabulary.
    virtual void add(const Rule& rule, const std::vector<Symbol>& symbols) = 0;
    virtual std::vector<Result> finish() = 0;

   protected:
    // Points the results at their bytes, which were appended to storage_ in order.
    void locate(std::vector<Result>& results) const {
      const char* at = storage_.bytes().data;
      for (Result& result : results) {
        result.vectors.data = std::exchange(at, at + result.vectors.size);
      }
    }

    Buffer storage_;
  };

  virtual ~Decoration() = default;

  virtual const std::string& model_id() const = 0;
  virtual const Vocabulary& words() const = 0;

  // Any thread may call this.
  virtual std::unique_ptr<Batch> start_batch() const = 0;
};

}  // namespace moses_ff

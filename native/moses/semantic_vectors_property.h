// {{SemanticVectors ...}} on a rule in Moses.
#pragma once

#include <atomic>

#include "../semantic/rule_scorer.h"
#include "moses/PP/PhraseProperty.h"

namespace Moses {

class SemanticVectorsProperty : public PhraseProperty {
 public:
  ~SemanticVectorsProperty() {
    while (const Unpacked* first = unpacked_) {
      unpacked_ = first->next;
      delete first;
    }
  }

  std::string model_id() const { return moses_ff::VectorProperty(*m_value).model_id.str(); }

  // Most rules never apply, so the vectors are unpacked when a thread first needs them. Each
  // feature has its own way.
  const char* unpacked(const moses_ff::VectorReader& reader, size_t symbols, size_t gaps) const {
    for (const Unpacked* known = unpacked_; known; known = known->next) {
      if (known->reader == &reader) return known->values.data();
    }
    std::string bytes;
    moses_ff::VectorProperty(*m_value).decode(bytes);
    Unpacked* made = new Unpacked{&reader, {}, unpacked_};
    reader.unpack(bytes, symbols, gaps, made->values);
    while (!unpacked_.compare_exchange_weak(made->next, made)) {
    }
    return made->values.data();
  }

 private:
  struct Unpacked {
    const moses_ff::VectorReader* reader;
    std::string values;
    const Unpacked* next;
  };

  mutable std::atomic<const Unpacked*> unpacked_{nullptr};
};

}  // namespace Moses

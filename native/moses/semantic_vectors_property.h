// {{SemanticVectors ...}} on a rule in Moses.
#pragma once

#include <mutex>

#include "../semantic/semantic_scorer.h"
#include "moses/PP/PhraseProperty.h"

namespace Moses {

class SemanticVectorsProperty : public PhraseProperty {
 public:
  std::string model_id() const { return moses_ff::VectorProperty(*m_value).model_id.str(); }

  // Most rules never apply, so the vectors are unpacked when a thread first needs them.
  const float* unpacked(const moses_ff::SemanticScorer& scorer, size_t gaps) const {
    std::call_once(once_, [&] {
      std::string bytes;
      moses_ff::VectorProperty(*m_value).decode(bytes);
      unpacked_.resize(scorer.unpacked_size(gaps));
      scorer.unpack(bytes, gaps, unpacked_.data());
    });
    return unpacked_.data();
  }

 private:
  mutable std::once_flag once_;
  mutable std::vector<float> unpacked_;
};

}  // namespace Moses

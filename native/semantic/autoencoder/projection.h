#pragma once

#include "../core/model_file.h"

namespace moses_ff {

// Guesses the vector of a source phrase's translation from the phrase's own.
class Projection {
 public:
  Projection(const ModelFile& file, bool is_linear) {
    if (!file.has_section("projection/linear")) {
      throw InputError(file.name() + " has no projection, which side=target needs; let" +
                       " decorate-rules train the model, or give moses-ff embed the alignment");
    }
    const size_t dimension = file.width("dimension"), hidden = file.width("projection/width");
    if (is_linear) {
      layers_.push_back(file.layer("projection/linear", dimension, dimension));
    } else {
      layers_.push_back(file.layer("projection/hidden", dimension, hidden));
      layers_.push_back(file.layer("projection/output", hidden, dimension));
    }
  }

  // `target` is padded.
  void apply(const float* source, float* target) const {
    if (layers_.size() == 1) return layers_[0].apply(source, target);
    float hidden[kMaxDimension];
    layers_[0].squash(source, hidden);
    layers_[1].squash(hidden, target);
  }

 private:
  std::vector<Layer> layers_;
};

}  // namespace moses_ff

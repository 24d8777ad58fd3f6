// The file of a vector model. moses_ff/vectors/ fills its sections.
#pragma once

#include <cstdio>
#include <vector>

#include "../common/binary_file.h"
#include "arithmetic.h"

namespace moses_ff {

const FileFormat kVectorModelFormat = {"MFFVECS\n", 1, "moses-ff vector model"};

const size_t kMaxDimension = 1024;

enum ModelKind { kAutoencoderModel, kSyntaxModel, kTrainedModel };

class ModelFile : public BinaryFile {
 public:
  explicit ModelFile(const std::string& path) : BinaryFile(kVectorModelFormat, path) {
    char id[9];
    std::snprintf(id, sizeof id, "%08x", static_cast<unsigned>(checksum()));
    id_ = id;
  }

  // What a decorated table calls this model.
  const std::string& id() const { return id_; }

  ModelKind kind() const {
    if (has_section("pairs")) return kTrainedModel;
    return has_section("tags") ? kSyntaxModel : kAutoencoderModel;
  }

  size_t width(const std::string& name) const {
    const size_t found = value<uint32_t>(name);
    require(found > 0 && found <= kMaxDimension);
    return found;
  }

  Layer layer(const std::string& name, size_t inputs, size_t outputs) const {
    return Layer(array<float>(name, (1 + inputs) * outputs), inputs, outputs);
  }

 private:
  std::string id_;
};

}  // namespace moses_ff

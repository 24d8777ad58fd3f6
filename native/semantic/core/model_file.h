// The file of a vector model. Each family of models reads sections of its own.
#pragma once

#include <cstdio>
#include <vector>

#include "../../common/binary_file.h"
#include "arithmetic.h"

namespace moses_ff {

const FileFormat kVectorModelFormat = {"MFFVECS\n", 1, 1, "moses-ff vector model"};

const size_t kMaxDimension = 1024;

class ModelFile : public BinaryFile {
 public:
  explicit ModelFile(const std::string& path) : BinaryFile(kVectorModelFormat, path) {
    char id[9];
    std::snprintf(id, sizeof id, "%08x", static_cast<unsigned>(checksum()));
    id_ = id;
  }

  // What a decorated table calls this model.
  const std::string& id() const { return id_; }

  // The family, in small letters. The first release did not record it, and had only these three.
  std::string kind() const {
    if (!has_section("kind")) {
      return has_section("pairs") ? "trained" : has_section("tags") ? "syntax" : "autoencoder";
    }
    const std::string name = section("kind").str();
    require(name.find_first_not_of("abcdefghijklmnopqrstuvwxyz-") == name.npos);
    return name;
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

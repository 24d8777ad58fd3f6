// The vector model file. moses_ff/vectors/model.py fills the sections read here.
#pragma once

#include <cstdio>

#include "../common/binary_file.h"
#include "autoencoder.h"
#include "word_vectors.h"

namespace moses_ff {

const FileFormat kVectorModelFormat = {"MFFVECS\n", 1, "moses-ff vector model"};

enum Side { kSource = 0, kTarget = 1 };
const size_t kSides = 2;

struct LanguageVectors {
  LanguageVectors(const BinaryFile& file, const std::string& side, size_t dimension)
      : words(file.section(side + "/tokens"), file.section(side + "/merges"),
              file.section(side + "/vectors"), dimension),
        autoencoder(dimension,
                    file.array<float>(side + "/encoder", (1 + 2 * dimension) * dimension),
                    file.array<float>(side + "/decoder", (1 + dimension) * 2 * dimension)) {
    file.require(words.is_consistent());
  }

  WordVectors words;
  Autoencoder autoencoder;
};

class VectorModel {
 public:
  explicit VectorModel(const std::string& path) : file_(kVectorModelFormat, path) {
    dimension_ = file_.value<uint32_t>("dimension");
    file_.require(dimension_ > 0 && dimension_ <= kMaxDimension);
    languages_.emplace_back(file_, "source", dimension_);
    languages_.emplace_back(file_, "target", dimension_);
    char id[9];
    std::snprintf(id, sizeof id, "%08x", static_cast<unsigned>(file_.checksum()));
    id_ = id;
  }

  const BinaryFile& file() const { return file_; }
  size_t dimension() const { return dimension_; }
  const LanguageVectors& language(Side side) const { return languages_[side]; }

  // What a decorated table calls this model.
  const std::string& id() const { return id_; }

 private:
  BinaryFile file_;
  size_t dimension_;
  std::vector<LanguageVectors> languages_;
  std::string id_;
};

}  // namespace moses_ff

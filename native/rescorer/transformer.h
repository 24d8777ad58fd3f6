// The rescorer's weights, as moses_ff/models/rescorer/network.py trains them.
#pragma once

#include "../semantic/core/model_file.h"
#include "kernels.h"
#include "pieces.h"

namespace moses_ff::rescorer {

constexpr size_t kHeadWidth = 32;

struct Transformer {
  // Of the encoder, or the part of a decoder's layer that is like it.
  struct Layer {
    Matrix attention_in, attention_out, expand, contract;
  };

  struct SourceAttention {
    Matrix query, keys_and_values, out;
  };

  explicit Transformer(const ModelFile& file)
      : pieces(checked(file).section("pieces")),
        width(file.width("width")),
        longest_source(file.value<uint32_t>("longest_source")),
        bias(floats(file, "bias", file.value<uint32_t>("predicted"))),
        embeddings(floats(file, "embeddings", pieces.size() * width)) {
    file.require(width % kHeadWidth == 0 && bias.size() >= kFirstPiece);
    file.require(bias.size() <= pieces.size());
    const auto matrix = [&](const std::string& name, size_t outputs, size_t inputs) {
      return Matrix(floats(file, name, outputs * inputs), inputs);
    };
    const auto layer = [&](const std::string& name) {
      const size_t hidden = file.section(name + "contract").size / sizeof(float) / width;
      file.require(hidden && hidden % kPanel == 0);
      return Layer{matrix(name + "attention_in", 3 * width, width),
                   matrix(name + "attention_out", width, width),
                   matrix(name + "expand", 2 * hidden, width),
                   matrix(name + "contract", width, hidden)};
    };
    for (size_t i = 0; i < file.width("encoder_layers"); ++i) {
      encoder.push_back(layer("encoder." + std::to_string(i) + "."));
    }
    for (size_t i = 0; i < file.width("decoder_layers"); ++i) {
      const std::string name = "decoder." + std::to_string(i) + ".";
      decoder.push_back(layer(name));
      source_attention.push_back({matrix(name + "source_query", width, width),
                                  matrix(name + "source_in", 2 * width, width),
                                  matrix(name + "source_out", width, width)});
    }
    source_neighbours = matrix("source_neighbours", width, 2 * width);
    target_neighbour = matrix("target_neighbour", width, width);
    Floats predicted(embeddings.begin(), embeddings.begin() + bias.size() * width);
    predicted.resize(padded(bias.size(), kPanel) * width);
    output = Matrix(predicted, width);
  }

  bool can_judge(const std::vector<Piece>& source) const {
    return !source.empty() && source.size() <= longest_source;
  }

  Pieces pieces;
  size_t width;
  size_t longest_source;  // in pieces; it has seen too few longer ones to judge them
  Floats bias;            // of the first pieces, which are those that targets have
  Floats embeddings;
  std::vector<Layer> encoder, decoder;
  std::vector<SourceAttention> source_attention;
  Matrix source_neighbours, target_neighbour, output;

 private:
  static const ModelFile& checked(const ModelFile& file) {
    if (file.kind() == "rescorer") return file;
    throw InputError(file.name() + " holds vectors, not a rescorer");
  }

  static Floats floats(const ModelFile& file, const std::string& name, size_t count) {
    const char* stored = file.array<float>(name, count);
    Floats values(count);
    std::copy_n(stored, count * sizeof(float), reinterpret_cast<char*>(values.data()));
    file.require(std::all_of(values.begin(), values.end(), [](float v) { return v - v == 0; }));
    return values;
  }
};

}  // namespace moses_ff::rescorer

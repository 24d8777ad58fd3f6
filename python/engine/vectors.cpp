#include <pybind11/functional.h>

#include "bindings.h"
#include "common/buffer.h"
#include "features/semantic.h"
#include "semantic/greedy_forest.h"
#include "semantic/pair_similarity.h"
#include "semantic/semantic_scorer.h"

namespace moses_ff {
namespace {

Side side_of(bool target) { return target ? kTarget : kSource; }

Array<float> encode_phrases(const VectorModel& model,
                            const std::vector<std::vector<std::string>>& phrases, bool target) {
  const LanguageVectors& language = model.language(side_of(target));
  Array<float> vectors({phrases.size(), model.dimension()});
  float* row = vectors.mutable_data();
  without_gil([&] {
    const Interrupt interrupt = python_interrupt();
    SpanEncoder spans(language.autoencoder);
    for (const std::vector<std::string>& phrase : phrases) {
      if (phrase.empty()) throw InputError("an empty phrase has no vector");
      interrupt();
      spans.clear();
      for (const std::string& word : phrase) language.words.embed(word, spans.add_word());
      row = std::copy_n(spans.encode(0, phrase.size()), model.dimension(), row);
    }
  });
  return vectors;
}

// Guesses the vectors of translations: by a bilingual model's own layer, or else by projection.
Array<float> cross(const VectorModel& model, const Array<float>& vectors, bool from_target) {
  Array<float> guesses({size_t(vectors.shape(0)), model.dimension()});
  const auto guess_with = [&](auto apply) {
    float padded[kMaxDimension];
    for (py::ssize_t i = 0; i < vectors.shape(0); ++i) {
      apply(vectors.data(i), padded);
      std::copy_n(padded, model.dimension(), guesses.mutable_data(i));
    }
    return guesses;
  };
  if (from_target || model.file().has_section("source/crossing")) {
    const Layer layer = crossing(model, side_of(from_target));
    return guess_with([&](const float* in, float* out) { layer.squash(in, out); });
  }
  const Projection projection(model.file(), false);
  return guess_with([&](const float* in, float* out) { projection.apply(in, out); });
}

Array<float> embed_words(std::string_view tokens, std::string_view merges,
                         const Array<float>& token_vectors, const std::vector<std::string>& words) {
  const size_t dimension = token_vectors.shape(1);
  const Bytes rows(reinterpret_cast<const char*>(token_vectors.data()), token_vectors.nbytes());
  const WordVectors known(bytes_of(tokens), bytes_of(merges), rows, dimension);
  Array<float> vectors({words.size(), dimension});
  for (size_t i = 0; i < words.size(); ++i) {
    std::vector<float> padded(padded_size(dimension));
    known.embed(words[i], padded.data());
    std::copy_n(padded.begin(), dimension, vectors.mutable_data(i));
  }
  return vectors;
}

Array<float> dequantize_rule(const VectorModel& model, std::string_view bytes) {
  const size_t dimension = model.dimension();
  const size_t gaps = bytes.size() / (kSides * quantized_size(dimension));
  VectorProperty::require(bytes.size() == gaps * kSides * quantized_size(dimension));
  Array<float> vectors({gaps, kSides, dimension});
  for (size_t i = 0; i < gaps * kSides; ++i) {
    dequantize(&bytes[i * quantized_size(dimension)], dimension,
               vectors.mutable_data() + i * dimension);
  }
  return vectors;
}

SemanticOptions semantic_options(bool is_two_pass,
                                 const std::map<std::string, std::string>& settings) {
  SemanticOptions options(is_two_pass);
  for (const auto& [key, value] : settings) {
    if (!options.set(key, value)) throw InputError("the feature has no key " + key + "=");
  }
  return options;
}

}  // namespace

void bind_vectors(py::module_& module) {
  module.attr("MAX_DIMENSION") = kMaxDimension;
  module.attr("MAX_SPLIT_BYTES") = kMaxSplitBytes;
  module.attr("TAGS") = std::vector<std::string>(kTags, kTags + kTagCount);
  module.attr("WIDEST_SPAN") = kWidestSpan;
  module.def("spellings", &spellings);
  module.def("embed_words", &embed_words);

  module.def("vector_model_file", [](const Sections& sections) {
    return py::bytes(file_header(kVectorModelFormat) + file_trailer(kFileHeaderSize, sections));
  });

  py::class_<ModelFile>(module, "ModelFile")
      .def(py::init<const std::string&>())
      .def_property_readonly("id", &ModelFile::id)
      .def_property_readonly("kind", [](const ModelFile& self) { return int{self.kind()}; })
      .def("section", [](const ModelFile& self, const std::string& name) {
        return py::bytes(view(self.section(name)));
      });

  py::class_<VectorModel>(module, "VectorModel")
      .def(py::init<const ModelFile&>())
      .def("encode", &encode_phrases)
      .def("cross", &cross)
      .def("dequantize", &dequantize_rule);

  py::class_<SemanticOptions>(module, "SemanticOptions")
      .def(py::init(&semantic_options))
      .def("require_fitting",
           [](const SemanticOptions& self, int kind) {
             require_fitting(self, static_cast<ModelKind>(kind), "the model");
           })
      .def("load", [](SemanticOptions self, const decltype(SemanticOptions::read_file)& read_file) {
        self.read_file = read_file;
        return load_semantic_feature(self);
      });

  module.def("greedy_forest", [](const Array<float>& encoder, const Array<float>& decoder,
                                 const Array<float>& words, const std::vector<int>& lengths) {
    const size_t dimension = words.shape(1);
    const Autoencoder autoencoder(Layer(encoder.data(), 2 * dimension, dimension),
                                  Layer(decoder.data(), dimension, 2 * dimension));
    const float* vectors = words.data();
    const GreedyForest forest =
        without_gil([&] { return GreedyForest(autoencoder, vectors, lengths); });
    return py::make_tuple(to_array(forest.left), to_array(forest.right), to_array(forest.heights),
                          forest.error);
  });
}

}  // namespace moses_ff

#include <pybind11/functional.h>

#include "bindings.h"
#include "common/buffer.h"
#include "features/scorer_feature.h"
#include "semantic/autoencoder/greedy_forest.h"
#include "semantic/autoencoder/pair_similarity.h"
#include "semantic/registry.h"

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
      language.read(phrase, spans);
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
  const WordVectors known(tokens, merges, rows, dimension);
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

py::tuple greedy_forest(const Array<float>& encoder, const Array<float>& decoder,
                        const Array<float>& words, const std::vector<int>& lengths) {
  const size_t dimension = words.shape(1);
  const Autoencoder autoencoder(Layer(encoder.data(), 2 * dimension, dimension),
                                Layer(decoder.data(), dimension, 2 * dimension));
  const float* vectors = words.data();
  const GreedyForest forest =
      without_gil([&] { return GreedyForest(autoencoder, vectors, lengths); });
  return py::make_tuple(to_array(forest.left), to_array(forest.right), to_array(forest.heights),
                        forest.error);
}

void bind_registry(py::module_& module) {
  using Given = decltype(Settings::given);
  using ReadFile = decltype(Settings::read_file);
  py::class_<ScorerType>(module, "ScorerType")
      .def_readonly("feature", &ScorerType::feature)
      .def_readonly("model_kind", &ScorerType::model_kind)
      .def_readonly("input_key", &ScorerType::input_key)
      .def_readonly("score_names", &ScorerType::score_names)
      .def_readonly("usual_weights", &ScorerType::usual_weights)
      .def_readonly("has_state", &ScorerType::has_state)
      .def("check",
           [](const ScorerType& self, const Given& given) { check_settings(self, {given}); })
      .def("load",
           [](const ScorerType& self, const Given& given,
              const ReadFile& read_file) -> std::shared_ptr<Feature> {
             return std::make_shared<ScorerFeature>(self, load_scorer(self, {given, read_file}));
           });
  module.attr("SCORER_TYPES") = registry();
  module.def("scorer_type", [](const std::string& feature, const Given& given) {
    return scorer_type(feature, {given});
  });
}

}  // namespace

void bind_vectors(py::module_& module) {
  module.attr("MAX_DIMENSION") = kMaxDimension;
  module.attr("MAX_SPLIT_BYTES") = kMaxSplitBytes;
  module.attr("TAGS") = std::vector<std::string>(kTags, kTags + kTagCount);
  module.attr("WIDEST_SPAN") = kWidestSpan;
  module.attr("HISTORY") = kHistory;
  module.attr("LONGEST_JUMP") = kLongestJump;
  module.def("spellings", &spellings);
  module.def("embed_words", &embed_words, "tokens"_a, "merges"_a, "token_vectors"_a, "words"_a);

  module.def("vector_model_file", [](const Sections& sections) {
    return py::bytes(file_header(kVectorModelFormat) + file_trailer(kFileHeaderSize, sections));
  });

  py::class_<ModelFile>(module, "ModelFile")
      .def(py::init<const std::string&>())
      .def_property_readonly("id", &ModelFile::id)
      .def_property_readonly("kind_name", &ModelFile::kind)
      .def("has_section",
           [](const ModelFile& self, const std::string& name) { return self.has_section(name); })
      .def("section", [](const ModelFile& self, const std::string& name) {
        return py::bytes(view(self.section(name)));
      });

  py::class_<VectorModel>(module, "VectorModel")
      .def(py::init<const ModelFile&>())
      .def("encode", &encode_phrases, "phrases"_a, "target"_a)
      .def("cross", &cross, "vectors"_a, "from_target"_a)
      .def("dequantize", &dequantize_rule);

  bind_registry(module);

  module.def("greedy_forest", &greedy_forest, "encoder"_a, "decoder"_a, "words"_a, "lengths"_a);
}

}  // namespace moses_ff

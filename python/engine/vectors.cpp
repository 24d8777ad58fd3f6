#include "bindings.h"
#include "common/buffer.h"
#include "semantic/greedy_forest.h"
#include "semantic/rule_vectors.h"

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
  const size_t gaps = bytes.size() / quantized_offset(dimension, 1, kSource);
  VectorProperty::require(bytes.size() == quantized_offset(dimension, gaps, kSource));
  Array<float> vectors({gaps, kSides, dimension});
  for (size_t i = 0; i < gaps * kSides; ++i) {
    dequantize(&bytes[i * quantized_size(dimension)], dimension,
               vectors.mutable_data() + i * dimension);
  }
  return vectors;
}

}  // namespace

void bind_vectors(py::module_& module) {
  module.attr("MAX_DIMENSION") = kMaxDimension;
  module.attr("MAX_SPLIT_BYTES") = kMaxSplitBytes;
  module.def("embed_words", &embed_words);

  module.def("vector_model_file", [](const Sections& sections) {
    return py::bytes(file_header(kVectorModelFormat) + file_trailer(kFileHeaderSize, sections));
  });

  Shared<VectorModel>(module, "VectorModel")
      .def(py::init<const std::string&>())
      .def_property_readonly("id", &VectorModel::id)
      .def_property_readonly("dimension", &VectorModel::dimension)
      .def("section",
           [](const VectorModel& self, const std::string& name) {
             return py::bytes(view(self.file().section(name)));
           })
      .def("encode", &encode_phrases)
      .def("dequantize", &dequantize_rule);

  module.def("greedy_forest", [](const Array<float>& encoder, const Array<float>& decoder,
                                 const Array<float>& words, const std::vector<int>& lengths) {
    const Autoencoder autoencoder(words.shape(1), encoder.data(), decoder.data());
    const float* vectors = words.data();
    const GreedyForest forest =
        without_gil([&] { return GreedyForest(autoencoder, vectors, lengths); });
    return py::make_tuple(to_array(forest.left), to_array(forest.right), to_array(forest.heights),
                          forest.error);
  });
}

}  // namespace moses_ff

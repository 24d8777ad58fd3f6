#include "bindings.h"
#include "grammar/decimal.h"
#include "grammar/extractor.h"

namespace moses_ff {

void bind_extraction(py::module_& module) {
  Shared<Corpus>(module, "Corpus")
      .def(py::init([](const std::vector<std::string>& words, const Array<Symbol>& source,
                       const Array<uint64_t>& source_starts, const Array<Symbol>& target,
                       const Array<uint64_t>& target_starts, const Array<uint64_t>& first_link,
                       const Array<uint16_t>& linked_source) {
        Corpus corpus{{},
                      {to_vector(source), to_vector(source_starts)},
                      {to_vector(target), to_vector(target_starts)},
                      to_vector(first_link),
                      to_vector(linked_source)};
        for (const std::string& word : words) corpus.words.add(word);
        return corpus;
      }))
      .def_readonly("words", &Corpus::words);

  py::class_<Limits>(module, "Limits")
      .def(py::init<int, int, int, int, int, int, int, int, bool, bool>(), py::kw_only(),
           "max_span"_a, "max_symbols_source"_a, "max_symbols_target"_a, "min_hole_source"_a,
           "min_hole_target"_a, "min_words"_a, "max_nonterminals"_a, "max_scope"_a,
           "adjacent_source_gaps"_a, "allow_unaligned"_a);

  Shared<Occurrences>(module, "Occurrences")
      .def(py::init([](std::shared_ptr<Corpus> corpus, const Limits& limits) {
        return without_gil(
            [&] { return std::make_shared<Occurrences>(corpus, limits, python_interrupt()); });
      }))
      .def_property_readonly("block_count", &Occurrences::block_count)
      .def_property_readonly("pair_count",
                             [](const Occurrences& self) { return self.pairs().size(); })
      .def("pair", [](const Occurrences& self, size_t index) {
        const PhrasePair& pair = self.pairs().at(index);
        return std::tuple(pair.sentence, pair.source_begin, pair.source_end, pair.target_begin,
                          pair.target_end);
      });

  py::class_<Extractor>(module, "Extractor")
      .def(py::init([](std::shared_ptr<Occurrences> all, const Array<double>& source_factors,
                       const Array<double>& target_factors) {
        return std::make_unique<Extractor>(
            all, LexicalFactors{to_vector(source_factors), to_vector(target_factors)});
      }))
      .def("collect", &Extractor::collect, WithoutGil())
      .def_property_readonly("shard_count", &Extractor::shard_count)
      .def("counts_of_counts", &Extractor::counts_of_counts, WithoutGil())
      .def("set_discounts", &Extractor::set_discounts)
      .def("text", &Extractor::text, WithoutGil())
      .def("pack", &Extractor::pack, WithoutGil());

  module.def("print_decimal", [](double value) {
    char text[kMaxDecimalSize];
    return std::string(text, print_decimal(text, value));
  });
}

}  // namespace moses_ff

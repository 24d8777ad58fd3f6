#include "bindings.h"
#include "pruning/composition.h"
#include "pruning/cooccurrence.h"
#include "pruning/rule_facts.h"
#include "pruning/similarity_scores.h"
#include "pruning/syntax_marks.h"
#include "semantic/syntax/parses.h"

namespace moses_ff {
namespace {

void bind_chunks(py::module_& module) {
  module.attr("FACT_NAMES") = kFactNames;
  py::class_<TableChunk>(module, "TableChunk")
      .def(py::init([](std::shared_ptr<PackedTable> table, uint64_t begin, uint64_t end,
                       const std::optional<Array<uint32_t>>& rows) {
             return TableChunk{table, begin, end,
                               rows ? std::optional(to_vector(*rows)) : std::nullopt};
           }),
           "table"_a, "begin"_a, "end"_a, "rows"_a = py::none())
      .def("piece", &TableChunk::piece, WithoutGil())
      .def("describe", [](const TableChunk& self, size_t score) {
        return array_from([&] { return describe(self, score); },
                          kFactNames.size() + self.table->score_count());
      });

  py::class_<TextKeys>(module, "TextKeys")
      .def(py::init<const Vocabulary&>())
      .def_static("of_phrases", &TextKeys::of_phrases)
      .def("of", [](const TextKeys& self, const TableChunk& chunk) {
        return array_from([&] { return self.of(chunk); });
      });

  py::class_<TableMatcher>(module, "TableMatcher")
      .def(py::init<std::shared_ptr<InputMatcher>, const Vocabulary&>())
      .def("of", [](const TableMatcher& self, const TableChunk& chunk) {
        return array_from([&] { return self.of(chunk); });
      });

  module.def("similarities", [](const VectorModel& model, const TableChunk& chunk) {
    return array_from([&] { return similarities(model, chunk); }, 2);
  });
  module.def("pack_with_similarities", &pack_with_similarities, WithoutGil());
  module.def("text_with_similarities", &text_with_similarities, "model"_a, "text"_a, "first_line"_a,
             "is_phrase_based"_a, WithoutGil());
}

void bind_syntax(py::module_& module) {
  module.attr("MARK_NAMES") = kMarkNames;
  py::class_<Parses>(module, "Parses")
      .def(py::init([](const std::string& name, std::string_view text) {
        return std::make_unique<Parses>(name, bytes_of(text));
      }))
      .def("heads", [](const Parses& self, const std::string& sentence) {
        std::vector<int> heads;
        for (const ParsedWord& word : self.of(sentence)) heads.push_back(word.head);
        return heads;
      });

  py::class_<SideParses>(module, "SideParses")
      .def(py::init([](const Array<int16_t>& heads, const Array<int16_t>& opening,
                       const Array<int16_t>& closing) {
        return SideParses{to_vector(heads), to_vector(opening), to_vector(closing)};
      }));

  module.def("is_well_formed", [](const std::vector<int16_t>& heads, size_t begin, size_t end) {
    return is_well_formed(heads.data(), begin, std::min(end, heads.size()));
  });

  py::class_<SyntaxMarks>(module, "SyntaxMarks")
      .def(py::init<std::shared_ptr<Corpus>, const Limits&, SideParses, SideParses,
                    const Vocabulary&>(),
           "corpus"_a, "limits"_a, "source"_a, "target"_a, "words"_a)
      .def("entries", [](const SyntaxMarks& self,
                         Block block) { return array_from([&] { return self.entries(block); }); })
      .def("of", [](const SyntaxMarks& self, const TableChunk& chunk, const KeyIndex& index) {
        return array_from([&] { return self.of(chunk, index); }, 1 + kMarkNames.size());
      });
}

}  // namespace

void bind_pruning(py::module_& module) {
  bind_chunks(module);

  py::class_<KeyIndex>(module, "KeyIndex")
      .def(py::init([](Bytes entries) {
             return KeyIndex({reinterpret_cast<const uint64_t*>(entries.data),
                              entries.size / sizeof(uint64_t)});
           }),
           py::keep_alive<1, 2>());

  module.def("composition_entries", [](const TableChunk& chunk, size_t score) {
    return array_from([&] { return Composition::entries(chunk, score); });
  });
  module.def(
      "compositions",
      [](const TableChunk& chunk, const KeyIndex& index, bool may_swap) {
        return array_from([&] { return Composition::of(chunk, index, may_swap); });
      },
      "chunk"_a, "index"_a, "may_swap"_a);

  py::class_<Fisher>(module, "Fisher")
      .def(py::init<size_t>())
      .def("significance", &Fisher::significance, "source"_a, "target"_a, "joint"_a);

  module.attr("COOCCURRENCE_NAMES") = kCooccurrenceNames;
  py::class_<Cooccurrence>(module, "Cooccurrence")
      .def(py::init([](std::shared_ptr<Corpus> corpus, const Vocabulary& words) {
        return without_gil(
            [&] { return std::make_unique<Cooccurrence>(corpus, words, python_interrupt()); });
      }))
      .def("of", [](const Cooccurrence& self, const TableChunk& chunk) {
        return array_from([&] { return self.of(chunk); }, kCooccurrenceNames.size());
      });

  bind_syntax(module);
}

}  // namespace moses_ff

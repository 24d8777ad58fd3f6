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
      .def(py::init<std::shared_ptr<PackedTable>, uint64_t, uint64_t,
                    std::optional<Numbers<uint32_t>>>(),
           "table"_a, "begin"_a, "end"_a, "rows"_a = py::none())
      .def("piece", &TableChunk::piece, WithoutGil())
      .def("describe", [](const TableChunk& self, size_t score) {
        return array_from([&] { return describe(self, score); },
                          kFactNames.size() + self.table->score_count());
      });

  py::class_<TextKeys>(module, "TextKeys")
      .def(py::init<const Vocabulary&>())
      .def_static("of_phrases", &TextKeys::of_phrases)
      .def("of", as_array(&TextKeys::of));

  py::class_<TableMatcher>(module, "TableMatcher")
      .def(py::init<std::shared_ptr<InputMatcher>, const Vocabulary&>())
      .def("of", as_array(&TableMatcher::of));

  module.def("similarities", as_array(&similarities, 2));
  module.def("pack_with_similarities", &pack_with_similarities, WithoutGil());
  module.def("text_with_similarities", &text_with_similarities, "model"_a, "text"_a, "first_line"_a,
             "is_phrase_based"_a, WithoutGil());
}

void bind_syntax(py::module_& module) {
  module.attr("MARK_NAMES") = kMarkNames;
  py::class_<Parses>(module, "Parses")
      .def(py::init<std::string, std::string_view>())
      .def("heads", [](const Parses& self, const std::vector<std::string>& words) {
        std::vector<int> heads;
        for (const ParsedWord& word : self.of(joined_words(words))) heads.push_back(word.head);
        return heads;
      });

  py::class_<SideParses>(module, "SideParses")
      .def(py::init<Numbers<int16_t>, Numbers<int16_t>, Numbers<int16_t>>(), "heads"_a, "opening"_a,
           "closing"_a);

  module.def("is_well_formed", [](const std::vector<int16_t>& heads, size_t begin, size_t end) {
    return is_well_formed(heads.data(), begin, std::min(end, heads.size()));
  });

  py::class_<SyntaxMarks>(module, "SyntaxMarks")
      .def(py::init<std::shared_ptr<Corpus>, const Limits&, SideParses, SideParses,
                    const Vocabulary&>(),
           "corpus"_a, "limits"_a, "source"_a, "target"_a, "words"_a)
      .def("entries", as_array(&SyntaxMarks::entries))
      .def("of", as_array(&SyntaxMarks::of, 1 + kMarkNames.size()));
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

  module.def("composition_entries", as_array(&Composition::entries));
  module.def("compositions", as_array(&Composition::of), "chunk"_a, "index"_a, "may_swap"_a);

  py::class_<Fisher>(module, "Fisher")
      .def(py::init<size_t>())
      .def("significance", &Fisher::significance, "source"_a, "target"_a, "joint"_a);

  module.attr("COOCCURRENCE_NAMES") = kCooccurrenceNames;
  py::class_<Cooccurrence>(module, "Cooccurrence")
      .def(py::init([](std::shared_ptr<Corpus> corpus, const Vocabulary& words) {
        return without_gil(
            [&] { return std::make_unique<Cooccurrence>(corpus, words, python_interrupt()); });
      }))
      .def("of", as_array(&Cooccurrence::of, kCooccurrenceNames.size()));

  bind_syntax(module);
}

}  // namespace moses_ff

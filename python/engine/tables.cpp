#include "bindings.h"
#include "grammar/input_matcher.h"
#include "grammar/packed_table.h"
#include "grammar/table_filter.h"
#include "grammar/text_table.h"

namespace moses_ff {
namespace {

bool is_utf8(Bytes bytes) {
  const auto text =
      py::reinterpret_steal<py::object>(PyUnicode_FromStringAndSize(bytes.data, bytes.size));
  PyErr_Clear();
  return bool(text);
}

}  // namespace

void bind_tables(py::module_& module) {
  module.attr("MAX_GAPS") = kMaxGaps;
  module.attr("MAX_SYMBOLS") = kMaxSymbols;
  module.attr("MAX_SCORES") = kMaxScores;
  module.attr("FIRST_WORD") = kFirstWord;

  Shared<Buffer>(module, "Buffer", py::buffer_protocol())
      .def(py::init())
      .def_buffer([](const Buffer& self) {
        return py::buffer_info(reinterpret_cast<const uint8_t*>(self.bytes().data), self.size());
      })
      .def("write", [](Buffer& self, Bytes more) { self.append(view(more)); })
      .def(py::pickle(
          [](const Buffer& self) { return py::make_tuple(py::bytes(view(self.bytes()))); },
          [](const py::tuple& state) { return buffer_of(state[0].cast<Bytes>()); }));

  Shared<InputMatcher>(module, "InputMatcher")
      .def(py::init<const std::vector<std::vector<std::string>>&, size_t>());

  py::class_<Vocabulary>(module, "Vocabulary")
      .def(py::init())
      .def(py::init<const std::vector<std::string>&>());
  py::implicitly_convertible<py::sequence, Vocabulary>();

  py::class_<PackPiece>(module, "PackPiece")
      .def_property_readonly("data", [](const PackPiece& self) { return &self.bytes; })
      .def_readonly("rules", &PackPiece::rules)
      .def_readonly("scores", &PackPiece::scores)
      .def(py::pickle(
          [](const PackPiece& self) {
            const py::bytes entries(reinterpret_cast<const char*>(self.entries.data()),
                                    self.entries.size() * sizeof(PackPiece::Entry));
            return py::make_tuple(py::bytes(view(self.bytes.bytes())), entries, self.rules,
                                  self.scores);
          },
          [](const py::tuple& state) {
            PackPiece piece{buffer_of(state[0].cast<Bytes>()),
                            {},
                            state[2].cast<uint64_t>(),
                            state[3].cast<size_t>()};
            const Bytes entries = state[1].cast<Bytes>();
            for (const char* at = entries.data; at != entries.end();) {
              piece.entries.push_back(take<PackPiece::Entry>(at));
            }
            return piece;
          }));

  py::class_<PackWriter::Slots>(module, "Slots").def("__len__", [](const PackWriter::Slots& self) {
    return self.entries.size();
  });

  py::class_<PackWriter>(module, "PackWriter")
      .def(py::init())
      .def_readonly_static("PARTS", &PackWriter::kParts)
      .def_static("header", [] { return py::bytes(PackWriter::header()); })
      .def("place", &PackWriter::place, WithoutGil())
      .def_property_readonly("held_bytes", &PackWriter::held_bytes)
      .def("take_entries", &PackWriter::take_entries)
      .def("slots", &PackWriter::slots, WithoutGil())
      .def("start_index", &PackWriter::start_index)
      .def("index", &PackWriter::index, WithoutGil())
      .def("finish", &PackWriter::finish, WithoutGil());

  py::class_<ParsedChunk>(module, "ParsedChunk")
      .def(py::init<std::string_view, uint64_t, bool, int>(), "text"_a, "first_line"_a,
           "is_phrase_based"_a, "scores"_a, WithoutGil())
      .def_readonly("model_id", &ParsedChunk::model_id)
      .def_readonly("local_piece", &ParsedChunk::local_piece)
      .def("adopt", &ParsedChunk::adopt, WithoutGil())
      .def("encode", &ParsedChunk::encode, WithoutGil());

  Shared<PackedTable>(module, "PackedTable")
      .def(py::init([](const std::string& path) {
        const BinaryFile file(packed::kFormat, path);
        file.require(is_utf8(file.section("model")));
        return std::make_shared<PackedTable>(file);
      }))
      .def(py::init([](const std::string& name, std::shared_ptr<Buffer> contents) {
        return std::make_shared<PackedTable>(
            BinaryFile(packed::kFormat, name, contents->bytes(), contents));
      }))
      .def_property_readonly("words", &PackedTable::words)
      .def_property_readonly("is_utf8",
                             [](const PackedTable& self) { return is_utf8(self.words().lines()); })
      .def_property_readonly("has_gaps", &PackedTable::has_gaps)
      .def_property_readonly("rule_count", &PackedTable::rule_count)
      .def_property_readonly("model_id", &PackedTable::model_id)
      .def("require_score_count", &PackedTable::require_score_count)
      .def_property_readonly("score_count", &PackedTable::score_count)
      .def_property_readonly("marks", &PackedTable::marks);

  py::class_<TableFilter>(module, "TableFilter")
      .def(py::init<std::shared_ptr<PackedTable>, size_t>())
      .def("add", &TableFilter::add, WithoutGil())
      .def("sort", &TableFilter::sort, WithoutGil())
      .def("piece", &TableFilter::piece, WithoutGil());
}

}  // namespace moses_ff

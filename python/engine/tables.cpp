#include "bindings.h"
#include "grammar/packed_table.h"
#include "grammar/table_filter.h"
#include "grammar/text_table.h"

namespace moses_ff {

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
      .def("write", [](Buffer& self, const py::buffer& more) {
        const py::buffer_info bytes = more.request();
        self.append({static_cast<const char*>(bytes.ptr), static_cast<size_t>(bytes.size)});
      });

  py::class_<Vocabulary>(module, "Vocabulary").def(py::init());

  py::class_<PackPiece>(module, "PackPiece")
      .def_property_readonly("data", [](const PackPiece& self) { return &self.bytes; })
      .def_readonly("rules", &PackPiece::rules)
      .def_readonly("scores", &PackPiece::scores);

  py::class_<PackWriter>(module, "PackWriter")
      .def(py::init())
      .def_static("header", [] { return py::bytes(PackWriter::header()); })
      .def("place", &PackWriter::place, WithoutGil())
      .def(
          "finish",
          [](PackWriter& self, const Vocabulary& words, const std::string& model_id) {
            return self.finish(words, model_id, python_interrupt());
          },
          WithoutGil());

  py::class_<ParsedChunk>(module, "ParsedChunk")
      .def(py::init([](std::string_view text, uint64_t first_line, int scores) {
        return without_gil([&] { return std::make_unique<ParsedChunk>(text, first_line, scores); });
      }))
      .def_readonly("model_id", &ParsedChunk::model_id)
      .def_readonly("local_piece", &ParsedChunk::local_piece)
      .def("adopt", &ParsedChunk::adopt, WithoutGil())
      .def("encode", &ParsedChunk::encode, WithoutGil());

  Shared<PackedTable>(module, "PackedTable")
      .def(py::init<const std::string&>())
      .def(py::init([](const std::string& name, std::shared_ptr<Buffer> contents) {
        return std::make_shared<PackedTable>(
            BinaryFile(packed::kFormat, name, contents->bytes(), contents));
      }))
      .def_property_readonly("words", &PackedTable::words)
      .def_property_readonly("rule_count", &PackedTable::rule_count)
      .def_property_readonly("model_id", &PackedTable::model_id)
      .def("require_score_count", &PackedTable::require_score_count)
      .def_property_readonly("groups_begin", &PackedTable::groups_begin)
      .def_property_readonly("groups_end", &PackedTable::groups_end)
      .def(
          "first_group_from",
          [](const PackedTable& self, uint64_t group, uint64_t offset) {
            while (group < std::min(offset, self.groups_end())) group = self.group_after(group);
            return group;
          },
          WithoutGil());

  py::class_<TableFilter>(module, "TableFilter")
      .def(py::init<std::shared_ptr<PackedTable>, size_t>())
      .def("add", &TableFilter::add, WithoutGil())
      .def("sort", &TableFilter::sort, WithoutGil())
      .def("piece", &TableFilter::piece, WithoutGil());
}

}  // namespace moses_ff

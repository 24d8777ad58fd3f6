#include "bindings.h"
#include "decoration/decorator.h"

namespace moses_ff {

void bind_decoration(py::module_& module) {
  Shared<FillerIndex>(module, "FillerIndex")
      .def(py::init<std::shared_ptr<Occurrences>, std::shared_ptr<VectorModel>>())
      .def_readonly_static("PARTS", &FillerIndex::kParts)
      .def_property_readonly("model_id", [](const FillerIndex& self) { return self.model().id(); })
      .def("collect", &FillerIndex::collect, WithoutGil())
      .def("sort", &FillerIndex::sort, WithoutGil());

  py::class_<Survey>(module, "Survey")
      .def_readonly("gapped_rules", &Survey::gapped_rules)
      .def_readonly("found_rules", &Survey::found_rules)
      .def_readonly("most_source_symbols", &Survey::most_source_symbols)
      .def_readonly("most_target_symbols", &Survey::most_target_symbols)
      .def_readonly("most_gaps", &Survey::most_gaps)
      .def_readonly("has_wordless_side", &Survey::has_wordless_side)
      .def_readonly("has_adjacent_source_gaps", &Survey::has_adjacent_source_gaps)
      .def_readonly("has_unaligned_rule", &Survey::has_unaligned_rule);

  module.def("decorate_text", &decorate_text, WithoutGil());

  py::class_<PackDecorator>(module, "PackDecorator")
      .def(py::init<std::shared_ptr<FillerIndex>, std::shared_ptr<PackedTable>>())
      .def("decorate", &PackDecorator::decorate, WithoutGil());
}

}  // namespace moses_ff

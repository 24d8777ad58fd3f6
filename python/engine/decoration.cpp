#include "bindings.h"
#include "decoration/decorator.h"
#include "decoration/filler_index.h"
#include "decoration/shuffled_decoration.h"
#include "decoration/trained_decoration.h"

namespace moses_ff {

template <class T>
using Kind = py::class_<T, Decoration, std::shared_ptr<T>>;

void bind_decoration(py::module_& module) {
  Shared<Decoration>(module, "Decoration").def_property_readonly("model_id", &Decoration::model_id);

  Shared<FillerEncoder>(module, "FillerEncoder");
  module.def("phrase_fillers", [](const ModelFile& file) -> std::shared_ptr<FillerEncoder> {
    return std::make_shared<PhraseFillers>(file);
  });
  module.def("head_tag_fillers",
             [](const ModelFile& file, const std::string& name,
                std::string_view parses) -> std::shared_ptr<FillerEncoder> {
               return std::make_shared<HeadTagFillers>(file, name, bytes_of(parses));
             });

  Kind<FillerIndex>(module, "FillerIndex")
      .def(py::init<std::shared_ptr<Occurrences>, std::shared_ptr<FillerEncoder>, bool>())
      .def_readonly_static("PARTS", &FillerIndex::kParts)
      .def("collect", &FillerIndex::collect, WithoutGil())
      .def("sort", &FillerIndex::sort, WithoutGil());

  Kind<TrainedDecoration>(module, "TrainedDecoration")
      .def(py::init<const ModelFile&, const Corpus&, bool>(), WithoutGil());

  Kind<ShuffledDecoration>(module, "ShuffledDecoration")
      .def(py::init<std::shared_ptr<Decoration>, uint64_t>())
      .def("deal", &ShuffledDecoration::deal);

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
      .def(py::init<std::shared_ptr<Decoration>, std::shared_ptr<PackedTable>>())
      .def("decorate", &PackDecorator::decorate, WithoutGil());
}

}  // namespace moses_ff

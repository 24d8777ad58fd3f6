#include "bindings.h"
#include "decoration/decorator.h"
#include "decoration/filler_index.h"
#include "decoration/filler_sums.h"
#include "decoration/shuffled_decoration.h"
#include "decoration/trained_decoration.h"

namespace moses_ff {

template <class T>
using Kind = py::class_<T, Decoration, std::shared_ptr<T>>;

void bind_decoration(py::module_& module) {
  Shared<Decoration>(module, "Decoration").def_property_readonly("model_id", &Decoration::model_id);

  Shared<FillerEncoder>(module, "FillerEncoder")
      .def_property_readonly("values",
                             [](const FillerEncoder& self) { return self.sides * self.dimension; });
  module.def("phrase_fillers", &make_as<FillerEncoder, PhraseFillers, ModelFile>);
  module.def("head_tag_fillers",
             &make_as<FillerEncoder, HeadTagFillers, ModelFile, std::string, std::string_view>);

  py::class_<Fillers::Source>(module, "FillerSource")
      .def(py::init<std::shared_ptr<Corpus>, Limits, std::vector<Block>,
                    std::shared_ptr<FillerEncoder>>(),
           "corpus"_a, "limits"_a, "blocks"_a, "encoder"_a);

  Kind<Fillers>(module, "Fillers")
      .def_readonly_static("PARTS", &Fillers::kParts)
      .def("collect", &Fillers::collect, WithoutGil())
      .def("sort", &Fillers::sort, WithoutGil());
  module.def("filler_index", &make_as<Fillers, FillerIndex, Fillers::Source, bool>, "source"_a,
             "medians"_a);
  module.def("filler_sums",
             &make_as<Fillers, FillerSums, Fillers::Source, Numbers<uint64_t>, Numbers<uint8_t>>);

  Kind<RuleKeys>(module, "RuleKeys")
      .def(py::init<std::shared_ptr<Corpus>>())
      .def("__len__", [](const RuleKeys& self) { return self.keys.size(); })
      .def("arrays", [](const RuleKeys& self) {
        return py::make_tuple(to_array(self.keys), to_array(self.gaps));
      });

  Kind<TrainedDecoration>(module, "TrainedDecoration")
      .def(py::init<const ModelFile&, const Corpus&, bool>(), "model"_a, "corpus"_a, "stores"_a,
           WithoutGil());

  Kind<ShuffledDecoration>(module, "ShuffledDecoration")
      .def(py::init<std::shared_ptr<Decoration>, uint64_t>())
      .def("deal", &ShuffledDecoration::deal);

  py::class_<Survey>(module, "Survey")
      .def_readonly("rules", &Survey::rules)
      .def_readonly("found_rules", &Survey::found_rules)
      .def_readonly("most_source_symbols", &Survey::most_source_symbols)
      .def_readonly("most_target_symbols", &Survey::most_target_symbols)
      .def_readonly("most_gaps", &Survey::most_gaps)
      .def_readonly("has_wordless_side", &Survey::has_wordless_side)
      .def_readonly("has_adjacent_source_gaps", &Survey::has_adjacent_source_gaps)
      .def_readonly("has_unaligned_rule", &Survey::has_unaligned_rule)
      .def(pickled_as_bytes<Survey>());

  py::class_<Decorator>(module, "Decorator")
      .def(py::init<std::shared_ptr<Decoration>, std::shared_ptr<InputMatcher>,
                    std::shared_ptr<PackedTable>>(),
           "decoration"_a, "inputs"_a, "table"_a)
      .def("text", &Decorator::text, WithoutGil())
      .def("pack", &Decorator::pack, WithoutGil());
}

}  // namespace moses_ff

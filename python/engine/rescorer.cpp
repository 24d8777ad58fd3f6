#include "bindings.h"
#include "features/rescorer_feature.h"

namespace moses_ff {
namespace {

using rescorer::Words;

std::vector<float> score_list(const RescorerFeature& self, const Words& source,
                              const std::vector<Words>& translations) {
  const rescorer::Transformer& model = self.model;
  const rescorer::Sentence pieces = model.pieces.split(source);
  if (!model.can_judge(pieces)) {
    return std::vector<float>(translations.size() * rescorer::kScoreCount);
  }
  rescorer::Reading reading(model, pieces);
  std::vector<float> rows;
  for (const auto& scores : scores_of(translations, model, reading, python_interrupt())) {
    rows.insert(rows.end(), scores.begin(), scores.end());
  }
  return rows;
}

}  // namespace

void bind_rescorer(py::module_& module) {
  py::class_<rescorer::Pieces>(module, "Pieces")
      .def(py::init<Bytes>(), "lines"_a)
      .def("split", [](const rescorer::Pieces& self, const Words& words) {
        return to_array(self.split(words));
      });

  py::class_<RescorerFeature, Feature, std::shared_ptr<RescorerFeature>>(module, "Rescorer")
      .def(py::init<const std::string&>(), "path"_a)
      .def_property_readonly_static("size", [](py::object) { return int{rescorer::kScoreCount}; })
      .def(
          "scores",
          [](const RescorerFeature& self, const std::vector<std::string>& source,
             const std::vector<std::vector<std::string>>& translations) {
            std::vector<Words> views;
            for (const auto& words : translations) views.emplace_back(words.begin(), words.end());
            const auto score = [&] {
              return score_list(self, {source.begin(), source.end()}, views);
            };
            return array_from(score, rescorer::kScoreCount);
          },
          "source"_a, "translations"_a);
}

}  // namespace moses_ff

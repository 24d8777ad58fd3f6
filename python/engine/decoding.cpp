#include "bindings.h"
#include "features/callback_feature.h"
#include "features/forced_decoding.h"
#include "features/sparse_scores.h"
#include "features/standard.h"
#include "lm/language_model.h"
#include "search/decoder.h"
#include "search/target_phrases.h"

namespace moses_ff {
namespace {

void bind_features(py::module_& module) {
  Shared<Feature>(module, "Feature");
  module.def("word_penalty", &make_as<Feature, WordPenalty>);
  module.def("phrase_penalty", &make_as<Feature, PhrasePenalty>);
  module.def("unknown_word_penalty", &make_as<Feature, UnknownWordPenalty>);
  module.def("table_scores", &make_as<Feature, TableScores, int, size_t>, "table"_a, "size"_a);
  module.def("language_model", &load_language_model, "path"_a, "lazily"_a, "counts_unknown"_a,
             WithoutGil());
  module.def("build_binary_lm", &build_binary_lm, "arpa_path"_a, "output_path"_a, WithoutGil());
  module.def("matched_ngram_lengths", &matched_ngram_lengths, WithoutGil());
  module.def("substitution_count", &make_as<Feature, SubstitutionCount>);
  module.def("sparse_scores", &make_as<Feature, SparseScores, std::vector<SparseScores::Weights>>);
  module.def(
      "forced_decoding",
      [](std::string key, size_t most_unknown, bool negates, bool is_soft) {
        return make_as<Feature, ForcedDecoding>(
            ForcedDecoding::Options{key, most_unknown, negates, is_soft});
      },
      "annotation"_a, "most_unknown"_a, "negates"_a, "is_soft"_a);
  module.def("callback_feature", [](const py::object& hooks) {
    const py::capsule callbacks = hooks.attr("capsule");
    // The feature keeps the hooks' owner alive, and models are only ever freed with the GIL held.
    return std::shared_ptr<Feature>(new CallbackFeature(*callbacks.get_pointer<FeatureCallbacks>()),
                                    [hooks](Feature* feature) { delete feature; });
  });
}

void bind_results(py::module_& module) {
  py::class_<Step>(module, "Step")
      .def_property_readonly(
          "span", [](const Step& self) { return std::pair(self.span.begin, self.span.end); })
      .def_readonly("table", &Step::table)
      .def_property_readonly("label",
                             [](const Step& self) { return self.label == kLabelS ? "S" : "X"; })
      .def_readonly("source", &Step::source)
      .def_readonly("target", &Step::target)
      .def_readonly("links", &Step::links)
      .def_property_readonly("vectors", [](const Step& self) { return py::bytes(self.vectors); })
      .def_readonly("future_score", &Step::future_score)
      .def_readonly("scores", &Step::scores);

  py::class_<SearchGraph>(module, "SearchGraph")
      .def_readonly_static("EDGE_SIZE", &SearchGraph::kEdgeSize)
      .def_readonly("rules", &SearchGraph::rules)
      .def_property_readonly("edges", [](const SearchGraph& self) { return to_array(self.edges); })
      .def_property_readonly("totals",
                             [](const SearchGraph& self) { return to_array(self.totals); })
      .def_property_readonly("scores",
                             [](const SearchGraph& self) { return to_array(self.scores); });

  py::class_<Translations>(module, "Translations")
      .def_property_readonly("sparse_scores",
                             [](const Translations& self) {
                               std::vector<py::dict> all(self.sparse_scores.size());
                               for (size_t i = 0; i < all.size(); ++i) {
                                 for (const auto& [key, value] : self.sparse_scores[i]) {
                                   all[i][py::make_tuple(key.first, as_text(key.second))] = value;
                                 }
                               }
                               return all;
                             })
      .def_readonly("unknown_words", &Translations::unknown_words)
      .def_readonly("graph", &Translations::graph)
      .def_readonly("texts", &Translations::texts)
      .def("target_phrases", &target_phrases, WithoutGil())
      .def_property_readonly("used_rules",
                             [](const Translations& self) { return to_array(self.used_rules); })
      .def_property_readonly("lattice_rules",
                             [](const Translations& self) { return to_array(self.lattice_rules); })
      .def_property_readonly("totals",
                             [](const Translations& self) { return to_array(self.totals); })
      .def_property_readonly("scores",
                             [](const Translations& self) { return to_array(self.scores); })
      .def("derivation", [](const Translations& self, size_t rank) {
        std::vector<Step> steps;
        for (uint32_t step : self.derivations.at(rank)) steps.push_back(self.steps[step]);
        return steps;
      });
}

}  // namespace

void bind_decoding(py::module_& module) {
  bind_features(module);
  bind_results(module);

  py::class_<Grammar::Table>(module, "Table")
      .def(py::init<std::shared_ptr<PackedTable>, size_t, size_t>(), "rules"_a, "max_span"_a,
           "table_limit"_a);

  Shared<LoadedModel>(module, "Model")
      .def(py::init<std::vector<Grammar::Table>, const std::vector<std::shared_ptr<Feature>>&>());

  py::class_<SearchOptions>(module, "SearchOptions")
      .def(py::init<size_t, size_t, size_t, float, size_t, size_t, bool, bool, std::string,
                    std::string>(),
           py::kw_only(), "pop_limit"_a, "stack_size"_a, "rule_limit"_a, "beam"_a, "rule_memory"_a,
           "rescorer_beam"_a, "guided"_a, "drop_unknown"_a, "unknown_prefix"_a, "unknown_suffix"_a);

  py::class_<Span>(module, "Span").def(py::init<uint32_t, uint32_t>(), "begin"_a, "end"_a);

  using Force = SuppliedTranslation::Force;
  py::enum_<Force>(module, "Force")
      .value("COMPETES", Force::kCompetes)
      .value("CONSTRAINS", Force::kConstrains)
      .value("EXCLUDES", Force::kExcludes);
  py::enum_<GraphExtent>(module, "GraphExtent")
      .value("NONE", GraphExtent::kNone)
      .value("USEFUL", GraphExtent::kUseful)
      .value("ALL", GraphExtent::kAll);

  using Words = std::vector<std::string>;
  py::class_<SuppliedTranslation>(module, "SuppliedTranslation")
      .def(py::init<Span, Words, float, Force>(), "span"_a, "words"_a, "score"_a, "force"_a);

  py::class_<Request>(module, "Request")
      .def(py::init<Words, std::vector<SuppliedTranslation>, size_t, bool, bool, bool,
                    GraphExtent>(),
           "words"_a, "supplied"_a, py::kw_only(), "best"_a = 1, "distinct"_a = true,
           "with_derivations"_a = false, "with_rule_keys"_a = false, "graph"_a = GraphExtent::kNone)
      .def_readonly("words", &Request::words)
      .def("annotate", [](Request& self, const std::string& key,
                          Bytes text) { self.annotations[key] = text.str(); })
      .def("for_derivations", [](const Request& self, size_t best) {
        return Request{self.words,         self.supplied,   best, true, true, false,
                       GraphExtent::kNone, self.annotations};
      });

  py::class_<Decoder>(module, "Decoder")
      .def(py::init<std::shared_ptr<LoadedModel>, std::vector<float>, SearchOptions>())
      .def(
          "decode",
          [](Decoder& self, const Request& request, const Cancellation* cancellation) {
            return self.decode(request, python_interrupt(cancellation));
          },
          WithoutGil());
}

}  // namespace moses_ff

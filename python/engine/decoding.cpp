#include "bindings.h"
#include "features/callback_feature.h"
#include "features/standard.h"
#include "lm/language_model.h"
#include "search/decoder.h"

namespace moses_ff {
namespace {

template <class Kind, class... Arguments>
std::shared_ptr<Feature> make_feature(Arguments... arguments) {
  return std::make_shared<Kind>(arguments...);
}

void bind_features(py::module_& module) {
  Shared<Feature>(module, "Feature");
  module.def("word_penalty", &make_feature<WordPenalty>);
  module.def("phrase_penalty", &make_feature<PhrasePenalty>);
  module.def("unknown_word_penalty", &make_feature<UnknownWordPenalty>);
  module.def("table_scores", &make_feature<TableScores, int, size_t>);
  module.def("language_model", &load_language_model, WithoutGil());
  module.def("build_binary_lm", &build_binary_lm, WithoutGil());
  module.def("matched_ngram_lengths", &matched_ngram_lengths, WithoutGil());
  module.def("substitution_count", &make_feature<SubstitutionCount>);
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

  py::class_<Translations>(module, "Translations")
      .def_readonly("texts", &Translations::texts)
      .def_readonly("phrases", &Translations::phrases)
      .def_property_readonly("used_rules",
                             [](const Translations& self) { return to_array(self.used_rules); })
      .def_property_readonly("lattice_rules",
                             [](const Translations& self) { return to_array(self.lattice_rules); })
      .def_property_readonly("totals",
                             [](const Translations& self) { return to_array(self.totals); })
      .def_property_readonly("scores",
                             [](const Translations& self) { return to_array(self.scores); })
      .def("derivation",
           [](const Translations& self, size_t rank) { return self.derivations.at(rank); });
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
      .def(py::init<size_t, size_t, size_t, float, size_t, bool, bool, std::string, std::string>(),
           py::kw_only(), "pop_limit"_a, "stack_size"_a, "rule_limit"_a, "beam"_a, "rule_memory"_a,
           "guided"_a, "drop_unknown"_a, "unknown_prefix"_a, "unknown_suffix"_a);

  py::class_<SuppliedTranslation>(module, "SuppliedTranslation")
      .def(py::init([](uint32_t begin, uint32_t end, std::vector<std::string> words, float score,
                       bool exclusive) {
        return SuppliedTranslation{{begin, end}, std::move(words), score, exclusive};
      }));

  py::class_<Decoder>(module, "Decoder")
      .def(py::init<std::shared_ptr<LoadedModel>, std::vector<float>, SearchOptions>())
      .def(
          "decode",
          [](Decoder& self, std::vector<std::string> words,
             std::vector<SuppliedTranslation> supplied, size_t best, bool distinct,
             bool with_derivations, bool with_phrases, std::string first_pass_phrases,
             bool with_rule_keys, const Cancellation* cancellation) {
            return self.decode(
                {std::move(words), std::move(supplied), best, distinct, with_derivations,
                 with_phrases, std::move(first_pass_phrases), with_rule_keys},
                python_interrupt(cancellation));
          },
          WithoutGil());
}

}  // namespace moses_ff

#include "bindings.h"
#include "extraction/corpus_scanner.h"
#include "extraction/shard_scorer.h"
#include "grammar/decimal.h"

namespace moses_ff {
namespace {

std::vector<uint64_t> as_list(const CountBins& bins) { return {bins.begin(), bins.end()}; }

std::vector<uint32_t> phrase_pairs(const Corpus& corpus, const Limits& limits) {
  std::vector<uint32_t> rows;
  Occurrences occurrences(corpus, limits);
  for (uint32_t sentence = 0; sentence < corpus.sentence_count(); ++sentence) {
    occurrences.read(sentence);
    for (const PhrasePair& pair : occurrences.pairs()) {
      rows.insert(rows.end(), {sentence, pair.source_begin, pair.source_end, pair.target_begin,
                               pair.target_end});
    }
  }
  return rows;
}

}  // namespace

void bind_extraction(py::module_& module) {
  using Starts = Numbers<uint64_t>;
  Shared<Corpus>(module, "Corpus")
      .def(py::init<Vocabulary, Numbers<Symbol>, Starts, Numbers<Symbol>, Starts, Starts,
                    Numbers<uint16_t>>(),
           "words"_a, "source"_a, "source_starts"_a, "target"_a, "target_starts"_a, "first_link"_a,
           "linked_source"_a)
      .def_readonly("words", &Corpus::words);

  py::class_<Limits>(module, "Limits")
      .def(py::init<int, int, int, int, int, int, int, int, bool, bool>(), py::kw_only(),
           "max_span"_a, "max_symbols_source"_a, "max_symbols_target"_a, "min_hole_source"_a,
           "min_hole_target"_a, "min_words"_a, "max_nonterminals"_a, "max_scope"_a,
           "adjacent_source_gaps"_a, "allow_unaligned"_a);

  module.def("phrase_pairs", as_array(&phrase_pairs, 5));

  py::class_<CorpusScanner>(module, "CorpusScanner")
      .def(py::init<std::shared_ptr<Corpus>, const Limits&, std::shared_ptr<InputMatcher>>(),
           WithoutGil())
      .def("sample",
           [](const CorpusScanner& self, const std::vector<uint32_t>& sentences) {
             const CorpusScanner::Sample sample =
                 without_gil([&] { return self.sample(sentences); });
             return py::make_tuple(sample.occurrences, sample.wanted, to_array(sample.prefixes));
           })
      .def("collect", &CorpusScanner::collect, WithoutGil())
      .def("count_targets", &CorpusScanner::count_targets, "block"_a, "parts"_a, "filter"_a,
           "rule_stride"_a, WithoutGil())
      .def_static("admit", [](Bytes hashes, py::array_t<uint8_t>& filter) {
        CorpusScanner::admit(hashes, filter.mutable_data(), filter.size());
      });

  py::class_<Totals>(module, "Totals")
      .def(py::init())
      .def("add", &Totals::add, WithoutGil())
      .def("look_up", &Totals::look_up, WithoutGil())
      .def("bins", [](const Totals& self) { return as_list(self.bins()); }, WithoutGil());

  py::class_<Cutoffs>(module, "Cutoffs")
      .def(py::init<double, double, double, double>(), py::kw_only(), "min_count"_a,
           "min_count_hierarchical"_a, "min_inverse_score"_a, "min_direct_score"_a);

  py::class_<ShardScorer>(module, "ShardScorer")
      .def(py::init<std::shared_ptr<Corpus>, Numbers<double>, Numbers<double>, Cutoffs>(),
           "corpus"_a, "source_factors"_a, "target_factors"_a, "cutoffs"_a)
      .def(
          "tally",
          [](const ShardScorer& self, Bytes occurrences, size_t parts, size_t slices) {
            ShardScorer::Tally tally = self.tally(occurrences, parts, slices);
            return std::tuple(std::move(tally.rules), std::move(tally.targets), as_list(tally.bins),
                              tally.rule_count);
          },
          "occurrences"_a, "parts"_a, "slices"_a, WithoutGil())
      .def("text", &ShardScorer::text, WithoutGil())
      .def("pack", &ShardScorer::pack, WithoutGil());

  module.def("print_decimal", [](double value) {
    char text[kMaxDecimalSize];
    return std::string(text, print_decimal(text, value));
  });
}

}  // namespace moses_ff

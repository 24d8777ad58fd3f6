#include "../engine/bindings.h"
#include "tuning/expected_bleu.h"
#include "tuning/line_search.h"
#include "tuning/mira.h"

PYBIND11_MODULE(_tuning, module) {
  using namespace moses_ff;
  py::class_<Pool>(module, "Pool")
      .def(py::init<const std::vector<std::vector<std::string>>&, size_t>(), "references"_a,
           "width"_a)
      .def("__len__", &Pool::size)
      .def("copy", [](const Pool& self) { return self; })
      .def(
          "add",
          [](Pool& self, size_t sentence, const std::vector<std::string>& texts,
             const Numbers<float>& features) { self.add(sentence, texts, features); },
          "sentence"_a, "texts"_a, "features"_a, WithoutGil())
      .def_property_readonly("sentence_count",
                             [](const Pool& self) { return self.sentences().size(); })
      .def("decoded_bleu", &Pool::decoded_bleu)
      .def("bleu", &Pool::bleu, "weights"_a, WithoutGil())
      .def(
          "expected_bleu",
          [](const Pool& self, const Weights& weights) {
            const ExpectedBleu found(self, weights);
            return std::pair(found.value, found.gradient);
          },
          "weights"_a, WithoutGil())
      .def("covariance", &Pool::covariance, WithoutGil())
      .def("best_step", &LineSearch::best_step, "weights"_a, "direction"_a, WithoutGil());
  py::class_<Mira>(module, "Mira")
      .def(py::init<Weights, std::vector<bool>, double, double>(), "start"_a, "tuneable"_a,
           "max_update"_a, "decay"_a)
      .def("epoch", &Mira::epoch, "pool"_a, "order"_a, WithoutGil());
}

// Every kernel writes into its first arguments, so no array is ever converted.
#include "training/kernels.h"

#include <optional>

#include "../engine/bindings.h"
#include "common/vectorized.h"

template <class T>
struct pybind11::detail::type_caster<moses_ff::training::Matrix<T>> {
  PYBIND11_TYPE_CASTER(moses_ff::training::Matrix<T>, const_name("NDArray"));

  bool load(handle source, bool) {
    if (!array_t<T>::check_(source)) return false;
    auto rows = reinterpret_borrow<array_t<T>>(source);
    if (rows.ndim() != 2) return false;
    if (rows.size() && rows.shape(1) > 1 && rows.strides(1) != sizeof(T)) return false;
    value = {rows.mutable_data(), size_t(rows.shape(0)), size_t(rows.shape(1)),
             rows.strides(0) / ptrdiff_t(sizeof(T))};
    return true;
  }
};

namespace moses_ff {
namespace {

using training::Matrix;
using Rows = const Array<int64_t>&;

template <class Work>
void for_each_row(size_t count, Work work) {
  const py::gil_scoped_release released;
  vectorized([&] {
    for (size_t i = 0; i < count; ++i) work(i);
  });
}

void require(bool fits) {
  if (!fits) throw py::value_error("the arrays do not fit each other");
}

const int64_t* checked(Rows rows, size_t count, size_t end) {
  const auto is_inside = [&](int64_t row) { return uint64_t(row) < end; };
  require(size_t(rows.size()) == count && std::all_of(rows.data(), rows.data() + count, is_inside));
  return rows.data();
}

template <class T>
void bind_for(py::module_& module) {
  using M = Matrix<T>;
  module.def(
      "lstm_forward",
      [](M gates, M cells, M states, M recurrent, M earlier_cells) {
        for_each_row(gates.rows, [&](size_t i) {
          training::lstm_forward(cells.width, gates[i], recurrent[i], earlier_cells[i], cells[i],
                                 states[i]);
        });
      },
      "gates"_a, "cells"_a, "states"_a, "recurrent"_a, "earlier_cells"_a);
  module.def(
      "lstm_backward",
      [](M gates, M d_cells, M earlier_cells, M cells, M d_outputs, M d_states) {
        for_each_row(gates.rows, [&](size_t i) {
          training::lstm_backward(cells.width, gates[i], earlier_cells[i], cells[i], d_outputs[i],
                                  d_states[i], d_cells[i]);
        });
      },
      "gates"_a, "d_cells"_a, "earlier_cells"_a, "cells"_a, "d_outputs"_a, "d_states"_a);
  module.def(
      "dropout",
      [](M outputs, M inputs, float rate, uint32_t seed) {
        for_each_row(inputs.rows, [&](size_t i) {
          training::dropout(inputs.width, inputs[i], outputs[i], rate, seed + i * inputs.width);
        });
      },
      "outputs"_a, "inputs"_a, "rate"_a, "seed"_a);
  module.def(
      "add_rows",
      [](M sums, Rows sum_rows, M terms, Rows term_rows, const std::optional<Array<T>>& factors) {
        const size_t count = sum_rows.size();
        const int64_t* to = checked(sum_rows, count, sums.rows);
        const int64_t* from = checked(term_rows, count, terms.rows);
        require(sums.width == terms.width && (!factors || size_t(factors->size()) == count));
        const T* factor = factors ? factors->data() : nullptr;
        for_each_row(count, [&](size_t i) {
          training::add_scaled(sums.width, sums[to[i]], terms[from[i]], factor ? factor[i] : 1);
        });
      },
      "sums"_a, "sum_rows"_a, "terms"_a, "term_rows"_a, "factors"_a = py::none());
  module.def(
      "row_dots",
      [](M a, Rows a_rows, M b, Rows b_rows) {
        const size_t count = a_rows.size();
        const int64_t *left = checked(a_rows, count, a.rows),
                      *right = checked(b_rows, count, b.rows);
        require(a.width == b.width);
        Array<T> dots(count);
        T* out = dots.mutable_data();
        for_each_row(count,
                     [&](size_t i) { out[i] = training::dot(a.width, a[left[i]], b[right[i]]); });
        return dots;
      },
      "a"_a, "a_rows"_a, "b"_a, "b_rows"_a);
  module.def(
      "adam",
      [](M weights, M means, M squares, M gradient, float rate, float mean_decay,
         float square_decay, float epsilon, float shrinking) {
        for_each_row(weights.rows, [&](size_t i) {
          training::adam(weights.width, weights[i], gradient[i], means[i], squares[i],
                         {rate, mean_decay, square_decay, epsilon, shrinking});
        });
      },
      "weights"_a, "means"_a, "squares"_a, "gradient"_a, py::kw_only(), "rate"_a, "mean_decay"_a,
      "square_decay"_a, "epsilon"_a, "shrinking"_a);
  module.def(
      "adagrad",
      [](M table, M squares, Rows rows, M gradients, T rate) {
        const int64_t* row = checked(rows, gradients.rows, table.rows);
        for_each_row(gradients.rows, [&](size_t i) {
          training::adagrad(table.width, table[row[i]], gradients[i], *squares[row[i]], rate);
        });
      },
      "table"_a, "squares"_a, "rows"_a, "gradients"_a, "rate"_a);
}

// The distinct numbers in order of appearance, and each number's place among them.
py::tuple distinct(Rows numbers, size_t end) {
  const size_t count = numbers.size();
  const int64_t* number = checked(numbers, count, end);
  thread_local std::vector<int32_t> places;  // from 1; all are 0 between calls
  places.resize(std::max(places.size(), end));
  std::vector<int64_t> found, index(count);
  for (size_t i = 0; i < count; ++i) {
    int32_t& place = places[number[i]];
    if (!place) found.push_back(number[i]), place = found.size();
    index[i] = place - 1;
  }
  for (const int64_t each : found) places[each] = 0;
  return py::make_tuple(to_array(found), to_array(index));
}

}  // namespace

void bind_kernels(py::module_& module) {
  bind_for<float>(module);
  bind_for<double>(module);
  module.def("distinct", &distinct, "numbers"_a, "end"_a);
}

}  // namespace moses_ff

// What the files of moses_ff._engine share.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <atomic>
#include <chrono>

#include "common/interrupt.h"

namespace moses_ff {

namespace py = pybind11;
using namespace py::literals;

using WithoutGil = py::call_guard<py::gil_scoped_release>;

template <class T>
using Shared = py::class_<T, std::shared_ptr<T>>;

template <class T>
using Array = py::array_t<T, py::array::c_style | py::array::forcecast>;

template <class T>
std::vector<T> to_vector(const Array<T>& array) {
  return {array.data(), array.data() + array.size()};
}

template <class T>
Array<T> to_array(const std::vector<T>& values) {
  return Array<T>(values.size(), values.data());
}

template <class Work>
auto without_gil(Work work) {
  const py::gil_scoped_release released;
  return work();
}

// Lets one thread stop the calls that others are making.
struct Cancellation {
  std::atomic<bool> requested{false};
};

// Raises KeyboardInterrupt after Ctrl-C on the main thread, or after a cancellation on any.
inline Interrupt python_interrupt(const Cancellation* cancellation = nullptr) {
  using Clock = std::chrono::steady_clock;
  constexpr auto kInterval = std::chrono::milliseconds(100);
  return [cancellation, kInterval, due = Clock::now() + kInterval]() mutable {
    const bool cancelled = cancellation && cancellation->requested;
    if (!cancelled && Clock::now() < due) return;
    due = Clock::now() + kInterval;
    const py::gil_scoped_acquire held;
    if (cancelled) PyErr_SetNone(PyExc_KeyboardInterrupt);
    if (cancelled || PyErr_CheckSignals()) throw py::error_already_set();
  };
}

void bind_tables(py::module_& module);
void bind_extraction(py::module_& module);
void bind_vectors(py::module_& module);
void bind_decoration(py::module_& module);
void bind_decoding(py::module_& module);

}  // namespace moses_ff

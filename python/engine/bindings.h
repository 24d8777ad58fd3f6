// What the files of moses_ff._engine share.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <atomic>
#include <chrono>

#include "common/buffer.h"
#include "common/error.h"
#include "common/interrupt.h"

// Any contiguous buffer, which the caller keeps alive.
template <>
struct pybind11::detail::type_caster<moses_ff::Bytes> {
  PYBIND11_TYPE_CASTER(moses_ff::Bytes, const_name("Buffer"));

  bool load(handle source, bool) {
    Py_buffer buffer;
    if (PyObject_GetBuffer(source.ptr(), &buffer, PyBUF_SIMPLE)) throw error_already_set();
    value = moses_ff::Bytes(static_cast<const char*>(buffer.buf), buffer.len);
    PyBuffer_Release(&buffer);
    return true;
  }
};

namespace moses_ff {

// Words are bytes, as in Moses. Python has any that are not UTF-8 as surrogates.
inline pybind11::str as_text(const std::string& word) {
  return pybind11::reinterpret_steal<pybind11::str>(
      PyUnicode_DecodeUTF8(word.data(), word.size(), "surrogateescape"));
}

}  // namespace moses_ff

template <>
struct pybind11::detail::type_caster<std::vector<std::string>> {
  PYBIND11_TYPE_CASTER(std::vector<std::string>, const_name("list[str]"));

  bool load(handle source, bool) {
    if (!isinstance<sequence>(source) || isinstance<str>(source)) return false;
    for (const object word : reinterpret_borrow<sequence>(source)) {
      if (!isinstance<str>(word)) return false;
      PyObject* encoded = PyUnicode_AsEncodedString(word.ptr(), "utf-8", "surrogateescape");
      if (!encoded) throw error_already_set();
      value.push_back(reinterpret_steal<bytes>(encoded));
    }
    return true;
  }

  static handle cast(const std::vector<std::string>& words, return_value_policy, handle) {
    list texts;
    for (const std::string& word : words) texts.append(moses_ff::as_text(word));
    return texts.release();
  }
};

namespace moses_ff {

namespace py = pybind11;
using namespace py::literals;

using WithoutGil = py::call_guard<py::gil_scoped_release>;

template <class T>
using Shared = py::class_<T, std::shared_ptr<T>>;

template <class T>
using Array = py::array_t<T, py::array::c_style | py::array::forcecast>;

// A parameter that takes an array in one copy, where a std::vector would convert each item.
template <class T>
struct Numbers : std::vector<T> {};

template <class T>
Array<T> to_array(const std::vector<T>& values) {
  return Array<T>(values.size(), values.data());
}

template <class Work>
auto without_gil(Work work) {
  const py::gil_scoped_release released;
  return work();
}

// The array that `work` makes without the GIL, in rows of `width` unless that is 0.
template <class Work>
py::array array_from(Work work, size_t width = 0) {
  py::array values = to_array(without_gil(work));
  return width ? values.reshape({values.size() / width, width}) : values;
}

// That for a whole function or method.
template <class Result, class... Arguments>
auto as_array(Result (*function)(Arguments...), size_t width = 0) {
  return [=](Arguments... all) { return array_from([&] { return function(all...); }, width); };
}

template <class Result, class Self, class... Arguments>
auto as_array(Result (Self::*method)(Arguments...) const, size_t width = 0) {
  return [=](const Self& self, Arguments... all) {
    return array_from([&] { return (self.*method)(all...); }, width);
  };
}

// A constructor for a class that Python knows only by its base.
template <class Base, class Derived, class... Arguments>
std::shared_ptr<Base> make_as(Arguments... arguments) {
  return std::make_shared<Derived>(std::move(arguments)...);
}

inline Buffer buffer_of(Bytes bytes) {
  Buffer buffer;
  buffer.append(view(bytes));
  return buffer;
}

// Pickles, for results that come from other machines, a class that is plain data.
template <class T>
auto pickled_as_bytes() {
  return py::pickle(
      [](const T& self) { return py::bytes(reinterpret_cast<const char*>(&self), sizeof self); },
      [](const py::bytes& state) { return load<T>(std::string_view(state).data()); });
}

inline void translate_input_errors() {
  py::register_local_exception_translator([](std::exception_ptr thrown) {
    try {
      std::rethrow_exception(thrown);
    } catch (const InputError& error) {
      // A message may quote bytes from a damaged file.
      py::set_error(py::module_::import("moses_ff.errors").attr("InputError"),
                    py::bytes(error.what()).attr("decode")("utf-8", "replace"));
    }
  });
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
void bind_pruning(py::module_& module);
void bind_decoding(py::module_& module);
void bind_rescorer(py::module_& module);

}  // namespace moses_ff

template <class T>
struct pybind11::detail::type_caster<moses_ff::Numbers<T>> {
  PYBIND11_TYPE_CASTER(moses_ff::Numbers<T>, const_name("ArrayLike"));

  bool load(handle source, bool) {
    const auto array = moses_ff::Array<T>::ensure(source);
    if (array) value.assign(array.data(), array.data() + array.size());
    return bool(array);
  }
};

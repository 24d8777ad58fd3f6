#include "../engine/bindings.h"

namespace moses_ff {
void bind_alignment(py::module_& module);
void bind_kernels(py::module_& module);
}  // namespace moses_ff

PYBIND11_MODULE(_training, module) {
  moses_ff::translate_input_errors();
  moses_ff::bind_alignment(module);
  moses_ff::bind_kernels(module);
}

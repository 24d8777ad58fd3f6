#include "bindings.h"
#include "features/callback_feature.h"

PYBIND11_MODULE(_engine, module) {
  using namespace moses_ff;
  translate_input_errors();
  py::register_local_exception_translator([](std::exception_ptr thrown) {
    try {
      std::rethrow_exception(thrown);
    } catch (const CallbackFailed&) {
      // The feature's own exception is still set.
    }
  });
  py::class_<Cancellation>(module, "Cancellation")
      .def(py::init())
      .def("request", [](Cancellation& self) { self.requested = true; });
  bind_tables(module);
  bind_extraction(module);
  bind_vectors(module);
  bind_decoration(module);
  bind_pruning(module);
  bind_decoding(module);
  bind_rescorer(module);
}

#include "python/buffers.hpp"
#include "stop.hpp"

namespace {

void run_signal_handlers() {
  if (!PyGILState_GetThisThreadState()) return;  // A thread of our own.
  const nanobind::gil_scoped_acquire held;
  if (PyErr_CheckSignals()) throw nanobind::python_error();
}

}  // namespace

NB_MODULE(_core, module) {
  module.doc() = "The inner loops of isotok. Not a public interface.";
  module.attr("SOURCE_HASH") = ISOTOK_SOURCE_HASH;
  // The command line ends without collecting its garbage, which would be reported as leaks.
  nanobind::set_leak_warnings(false);
  using isotok::StopFlag;
  StopFlag::check_signals = run_signal_handlers;
  nanobind::class_<StopFlag>(module, "StopFlag")
      .def(nanobind::init<>())
      .def("watch", &StopFlag::watch)
      .def("set", &StopFlag::set);
  for (const auto bind : isotok::python::Bindings::all()) bind(module);
}

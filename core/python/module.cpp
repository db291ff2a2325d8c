#include "python/buffers.hpp"

NB_MODULE(_core, module) {
  module.doc() = "The inner loops of isotok. Not a public interface.";
  module.attr("SOURCE_HASH") = ISOTOK_SOURCE_HASH;
  // The command line ends without collecting its garbage, which would be reported as leaks.
  nanobind::set_leak_warnings(false);
  for (const auto bind : isotok::python::Bindings::all()) bind(module);
}

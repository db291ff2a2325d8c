#include "python/buffers.hpp"

NB_MODULE(_core, module) {
  module.doc() = "The inner loops of isotok. Not a public interface.";
  for (const auto bind : isotok::python::Bindings::all()) bind(module);
}

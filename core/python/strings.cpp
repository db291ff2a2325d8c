#include <cstring>

#include "python/buffers.hpp"

namespace isotok::python {
namespace {

OwnedStrings take(Strings strings, Input<int64_t> rows) {
  nb::gil_scoped_release released;
  OwnedStrings taken;
  taken.offsets.reserve(rows.size() + 1);
  for (const int64_t row : span_of(rows)) {
    if (static_cast<size_t>(row) >= strings.size) throw std::out_of_range("no such row");
    taken.offsets.push_back(taken.offsets.back() + strings.length(row));
  }
  taken.data.reserve(taken.offsets.back());
  for (const int64_t row : span_of(rows)) {
    taken.data.insert(taken.data.end(), strings.begin(row), strings.end(row));
  }
  return taken;
}

const Bindings bindings([](nb::module_& module) {
  module.def("take", &take, "strings"_a, "rows"_a);
});

}  // namespace
}  // namespace isotok::python

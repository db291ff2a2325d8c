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

// Each item is a str, which gives its UTF-8, or has a buffer.
OwnedStrings strings_of(nb::list items) {
  OwnedStrings strings;
  size_t least = 0;
  for (const nb::handle item : items) least += nb::len(item);
  strings.data.reserve(least + 1);  // NumPy needs an address even for no bytes.
  strings.offsets.reserve(items.size() + 1);
  for (const nb::handle item : items) {
    const auto to_bytes = PyUnicode_Check(item.ptr()) ? PyUnicode_AsUTF8String : PyBytes_FromObject;
    const auto bytes = nb::steal<nb::bytes>(to_bytes(item.ptr()));
    if (!bytes.is_valid()) throw nb::python_error();
    strings.push({bytes.c_str(), bytes.size()});
  }
  return strings;
}

const Bindings bindings([](nb::module_& module) {
  module.def("strings_of", &strings_of, "items"_a,
             nb::sig("def strings_of(items: list[bytes | str]) -> isotok.common.strings.Strings"));
  module.def("take", &take, "strings"_a, "rows"_a);
});

}  // namespace
}  // namespace isotok::python

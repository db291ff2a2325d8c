#include <nanobind/stl/pair.h>

#include "corpus/json.hpp"
#include "corpus/lines.hpp"
#include "corpus/validate.hpp"
#include "python/buffers.hpp"

namespace isotok::python {
namespace {

using Bytes = Input<uint8_t>;

// Binds a loop over one text.
template <auto loop>
auto over_text(Bytes text) {
  return without_gil([&] { return loop(span_of(text)); });
}

const Bindings bindings([](nb::module_& module) {
  module.def(
      "find_bad_bytes", [](Bytes text) { return to_numpy(over_text<find_bad_bytes>(text)); },
      "text"_a);
  module.def(
      "find_bad_rows",
      [](Strings rows) { return to_numpy(without_gil([&] { return find_bad_rows(rows); })); },
      "rows"_a);
  module.def(
      "line_offsets", [](Bytes text) { return to_numpy(over_text<line_offsets>(text)); }, "text"_a);
  module.def(
      "json_strings",
      [](Strings lines, Strings path, int nesting, bool literals, InPlace<uint8_t> room,
         bool vector) {
        if (room.size() < lines.bytes()) throw nb::value_error("the room is too small");
        JsonStrings found = without_gil(
            [&] { return json_strings(lines, path, nesting, literals, room.data(), vector); });
        return std::pair(to_numpy(std::move(found.offsets)), to_numpy(std::move(found.rows)));
      },
      "lines"_a, "path"_a, "nesting"_a, "literals"_a, "room"_a.noconvert(), "vector"_a = true);
  module.def("end_of_lines", [](Bytes text) { return end_of_lines(span_of(text)); }, "text"_a);
  module.def("count_line_feeds", &over_text<count_line_feeds>, "text"_a);
  module.def("split_lines", &over_text<split_lines>, "text"_a);
  module.def("split_paragraphs", &over_text<split_paragraphs>, "text"_a);
  module.def("unify_newlines", &unify_newlines, "texts"_a,
             nb::call_guard<nb::gil_scoped_release>());
});

}  // namespace
}  // namespace isotok::python

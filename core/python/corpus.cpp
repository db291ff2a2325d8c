#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>

#include <memory>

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

std::optional<nb::bytes> unescaped(Bytes content) {
  const auto room = std::make_unique_for_overwrite<uint8_t[]>(content.size());
  const auto size = without_gil([&] { return unescape(span_of(content), room.get()); });
  if (!size) return std::nullopt;
  return nb::bytes(room.get(), *size);
}

const Bindings bindings([](nb::module_& module) {
  module.def(
      "find_bad_bytes",
      [](Bytes text, bool portable) {
        return to_numpy(without_gil([&] { return find_bad_bytes(span_of(text), portable); }));
      },
      "text"_a, "portable"_a = false);
  module.def(
      "find_bad_rows",
      [](Strings rows) { return to_numpy(without_gil([&] { return find_bad_rows(rows); })); },
      "rows"_a);
  module.def(
      "line_offsets", [](Bytes text) { return to_numpy(over_text<line_offsets>(text)); }, "text"_a);
  module.def(
      "skeleton_of",
      [](Bytes text) {
        Skeleton skeleton = over_text<skeleton_of>(text);
        return std::pair(to_numpy(std::move(skeleton.bytes)), skeleton.depth);
      },
      "text"_a);
  module.def("longest_string", &over_text<longest_string>, "text"_a);
  module.def("unescape", &unescaped, "content"_a);
  module.def("count_line_feeds", &over_text<count_line_feeds>, "text"_a);
  module.def("split_lines", &over_text<split_lines>, "text"_a);
  module.def("split_paragraphs", &over_text<split_paragraphs>, "text"_a);
  module.def("unify_newlines", &unify_newlines, "texts"_a,
             nb::call_guard<nb::gil_scoped_release>());
});

}  // namespace
}  // namespace isotok::python

#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "evaluate/documents.hpp"
#include "evaluate/resegmenter.hpp"
#include "evaluate/token_classes.hpp"
#include "python/buffers.hpp"

namespace isotok::python {
namespace {

using evaluate::Resegmenter;

Output<int64_t> count_in_text(Strings documents) {
  return to_numpy(without_gil([&] { return evaluate::count_in_text(documents); }));
}

Output<int64_t> sum_by_document(std::span<const int64_t> values, std::span<const uint32_t> ids,
                                std::span<const int64_t> first) {
  return to_numpy(without_gil([&] { return evaluate::sum_by_document(values, ids, first); }));
}

Output<uint8_t> classify_tokens(Strings tokens, std::span<const uint8_t> of_characters) {
  return to_numpy(without_gil([&] { return evaluate::classify_tokens(tokens, of_characters); }));
}

Output<int64_t> count_by_class(Strings tokens, std::span<const uint8_t> of_tokens,
                               std::span<const uint8_t> of_characters,
                               std::span<const uint32_t> ids, std::span<const int64_t> first) {
  return to_numpy(without_gil(
      [&] { return evaluate::count_by_class(tokens, of_tokens, of_characters, ids, first); }));
}

std::vector<int64_t> rows_that_differ(Strings documents, Strings starts, Strings bytes_of_ids,
                                      std::span<const uint32_t> ids,
                                      std::span<const int64_t> first) {
  nb::gil_scoped_release released;
  return evaluate::rows_that_differ(documents, starts, bytes_of_ids, ids, first);
}

std::vector<uint32_t> split(const Resegmenter& resegmenter, std::string_view text,
                            nb::handle kept) {
  return resegmenter.split(text, [kept](uint32_t id) {
    const int found = PySequence_Contains(kept.ptr(), nb::int_(id).ptr());
    if (found < 0) throw nb::python_error();
    return found == 1;
  });
}

const Bindings bindings([](nb::module_& module) {
  module.def("count_in_text", &count_in_text, "documents"_a);
  module.def("sum_by_document", &sum_by_document, "values"_a, "ids"_a, "first"_a);
  module.def("classify_tokens", &classify_tokens, "tokens"_a, "of_characters"_a);
  module.def("count_by_class", &count_by_class, "tokens"_a, "of_tokens"_a, "of_characters"_a,
             "ids"_a, "first"_a);
  module.def("rows_that_differ", &rows_that_differ, "documents"_a, "starts"_a, "bytes_of_ids"_a,
             "ids"_a, "first"_a);
  nb::class_<Resegmenter>(module, "Resegmenter")
      .def(nb::init<Strings, std::span<const double>>(), "tokens"_a, "scores"_a)
      .def("split", &split, "text"_a, "kept"_a, "`kept` is a container of ids.");
});

}  // namespace
}  // namespace isotok::python

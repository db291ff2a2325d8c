#include "unigram/shortest.hpp"

#include "python/buffers.hpp"

namespace isotok::python {
namespace {

using text::BackwardMatcher;
using unigram::ShortestCuts;

template <auto kMethod>
void add(const ShortestCuts& self, Input<uint32_t> longest, Input<int64_t> starts,
         Input<int64_t> weights, InPlace<int64_t> totals) {
  nb::gil_scoped_release released;
  (self.*kMethod)({span_of(longest), span_of(starts), span_of(weights)},
                  {totals.data(), totals.size()});
}

const Bindings bindings([](nb::module_& module) {
  nb::class_<BackwardMatcher>(module, "PieceMatcher")
      .def(nb::init<Strings>(), "pieces"_a, nb::call_guard<nb::gil_scoped_release>())
      .def(
          "match_longest",
          [](const BackwardMatcher& self, Strings words, InPlace<uint32_t> longest) {
            if (longest.size() != words.bytes()) throw nb::value_error("one entry for each byte");
            nb::gil_scoped_release released;
            unigram::match_longest(self, words, {longest.data(), longest.size()});
          },
          "words"_a, "longest"_a.noconvert());
  using Numbers = std::span<const uint32_t>;
  nb::class_<ShortestCuts>(module, "ShortestCuts")
      .def(nb::init<Numbers, Numbers, std::span<const uint8_t>>(), "prefixes"_a, "lengths"_a,
           "kept"_a)
      .def("add_losses", &add<&ShortestCuts::add_losses>, "longest"_a, "starts"_a, "weights"_a,
           "totals"_a.noconvert())
      .def("add_gains", &add<&ShortestCuts::add_gains>, "longest"_a, "starts"_a, "weights"_a,
           "totals"_a.noconvert());
});

}  // namespace
}  // namespace isotok::python

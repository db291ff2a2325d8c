#include <nanobind/stl/tuple.h>

#include "python/buffers.hpp"
#include "unigram/lattice.hpp"
#include "unigram/substrings.hpp"

namespace isotok::python {
namespace {

using namespace unigram;

template <class... T>
auto columns(std::vector<T>&... values) {
  return std::tuple(to_numpy(std::move(values))...);
}

void bind_substrings(nb::module_& module) {
  module.def(
      "to_symbols",
      [](Strings words, Input<uint32_t> symbol_of, bool byte_level) {
        auto text = without_gil([&] { return to_symbols(words, span_of(symbol_of), byte_level); });
        return columns(text.symbols, text.starts);
      },
      "words"_a, "symbol_of"_a, "byte_level"_a);
  module.def(
      "group_suffixes",
      [](Input<uint32_t> symbols, size_t symbol_count) {
        auto suffixes = without_gil([&] { return group_suffixes(span_of(symbols), symbol_count); });
        return columns(suffixes.positions, suffixes.bounds);
      },
      "symbols"_a, "symbol_count"_a);
  module.def(
      "find_substrings",
      [](Input<uint32_t> symbols, InPlace<uint32_t> positions, Input<int64_t> bounds,
         Input<int64_t> step_starts, Input<int64_t> step_weights, uint32_t symbol_count,
         uint32_t max_length, int64_t min_count, int64_t min_coverage, size_t limit,
         size_t buffer_size) {
        auto found = without_gil([&] {
          return find_substrings(
              span_of(symbols), {positions.data(), positions.size()}, span_of(bounds),
              {span_of(step_starts), span_of(step_weights)},
              {symbol_count, max_length, min_count, min_coverage, limit, buffer_size});
        });
        return columns(found.first, found.last, found.length, found.count);
      },
      "symbols"_a, "positions"_a.noconvert(), "bounds"_a, "step_starts"_a, "step_weights"_a,
      "symbol_count"_a, "max_length"_a, "min_count"_a, "min_coverage"_a, "limit"_a,
      "buffer_size"_a);
  module.def(
      "mark_longest",
      [](InPlace<uint32_t> symbols, Input<uint32_t> positions, uint32_t symbol_count,
         Input<uint32_t> first, Input<uint32_t> last) {
        return to_numpy(without_gil([&] {
          return mark_longest({symbols.data(), symbols.size()}, span_of(positions), symbol_count,
                              span_of(first), span_of(last));
        }));
      },
      "symbols"_a.noconvert(), "positions"_a, "symbol_count"_a, "first"_a, "last"_a);
}

void bind_lattice(nb::module_& module) {
  nb::class_<Pieces>(module, "UnigramPieces")
      .def(
          "__init__",
          [](Pieces* self, Input<uint32_t> prefixes, Input<uint32_t> lengths,
             Input<double> probabilities) {
            new (self) Pieces(span_of(prefixes), span_of(lengths), span_of(probabilities));
          },
          "prefixes"_a, "lengths"_a, "probabilities"_a)
      .def(
          "expect",
          [](const Pieces& self, Input<uint32_t> longest, Input<int64_t> starts,
             Input<int64_t> weights, InPlace<int64_t> totals) {
            nb::gil_scoped_release released;
            self.expect(span_of(longest), span_of(starts), span_of(weights),
                        {totals.data(), totals.size()});
          },
          "longest"_a, "starts"_a, "weights"_a, "totals"_a.noconvert())
      .def(
          "split_sizes",
          [](const Pieces& self, Input<uint32_t> longest, size_t first, Input<uint32_t> positions,
             Input<int64_t> scores) {
            return to_numpy(without_gil([&] {
              return self.split_sizes(span_of(longest), first, span_of(positions), span_of(scores));
            }));
          },
          "longest"_a, "first"_a, "positions"_a, "scores"_a);
}

const Bindings substrings(bind_substrings), lattice(bind_lattice);

}  // namespace
}  // namespace isotok::python

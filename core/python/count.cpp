#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/vector.h>

#include "count/counter.hpp"
#include "count/order.hpp"
#include "python/buffers.hpp"

namespace isotok::python {
namespace {

using Counts = std::optional<Input<uint64_t>>;
using Table = std::pair<OwnedStrings, Output<uint64_t>>;

std::span<const uint64_t> one_per_row(const Counts& counts, Strings strings) {
  if (!counts) return {};
  if (counts->size() != strings.size) throw std::invalid_argument("one count per row");
  return span_of(*counts);
}

Table to_python(WordCounts&& table) {
  return {std::move(table.words), to_numpy(std::move(table.counts))};
}

void count(Counter& counter, const Scanner& scanner, Strings texts, const Counts& weights) {
  without_gil([&] { counter.count(scanner, texts, one_per_row(weights, texts)); });
}

void add(Counter& counter, Strings words, const Counts& counts, uint64_t factor) {
  without_gil([&] { counter.add(words, one_per_row(counts, words), factor); });
}

std::vector<Table> drain(Counter& counter, size_t partitions) {
  if (partitions == 0) throw std::invalid_argument("at least one partition");
  std::vector<Table> tables;
  for (auto& part : without_gil([&] { return counter.drain(partitions); })) {
    tables.push_back(to_python(std::move(part)));
  }
  return tables;
}

Output<int64_t> order(Strings words, Input<uint64_t> counts) {
  const CountedWords table{words, one_per_row(counts, words)};
  return to_numpy(without_gil([&] { return canonical_order(table); }));
}

Table merge(const std::vector<std::pair<Strings, Input<uint64_t>>>& given) {
  std::vector<CountedWords> tables;
  for (const auto& [words, counts] : given) tables.push_back({words, one_per_row(counts, words)});
  return to_python(without_gil([&] { return merge_canonical(tables); }));
}

const Bindings bindings([](nb::module_& module) {
  nb::class_<Counter>(module, "Counter")
      .def(nb::init())
      .def("count", &count, "scanner"_a, "texts"_a, "weights"_a = nb::none())
      .def("add", &add, "words"_a, "counts"_a = nb::none(), "factor"_a = 1)
      .def("drain", &drain, "partitions"_a)
      .def_prop_ro("nbytes", &Counter::bytes);
  module.def("canonical_order", &order, "words"_a, "counts"_a);
  module.def("merge_canonical", &merge, "tables"_a);
});

}  // namespace
}  // namespace isotok::python

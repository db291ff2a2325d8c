#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "count/counter.hpp"
#include "count/order.hpp"
#include "python/buffers.hpp"

namespace isotok::python {
namespace {

using Counts = std::optional<Input<uint64_t>>;
using Table = std::tuple<Output<int64_t>, Output<uint8_t>, Output<uint64_t>>;

std::span<const uint64_t> one_per_row(const Counts& counts, Strings strings) {
  if (!counts) return {};
  if (counts->size() != strings.size) throw std::invalid_argument("one count per row");
  return span_of(*counts);
}

template <class T>
Output<T> hand_over(Pages<T>& values) {
  auto* owned = new Pages<T>(std::move(values));
  nb::capsule owner(owned, [](void* pages) noexcept { delete static_cast<Pages<T>*>(pages); });
  return Output<T>(owned->begin(), {owned->size()}, owner);
}

// The words' offsets and bytes, and their counts.
Table to_python(WordCounts&& table) {
  return {hand_over(table.offsets), hand_over(table.data), hand_over(table.counts)};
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

// Adds rows `bounds[i]` to `bounds[i + 1]` to `counters[i]`, and gives the bytes that they grew by.
size_t add_groups(const std::vector<Counter*>& counters, Strings words, Input<uint64_t> counts,
                  Input<int64_t> given_bounds, const Counts& factors) {
  const auto all = one_per_row(counts, words);
  const auto bounds = span_of(given_bounds);
  if (bounds.size() != counters.size() + 1 || (factors && factors->size() != counters.size()) ||
      std::ranges::count(counters, nullptr) || !std::ranges::is_sorted(bounds) ||
      bounds.front() < 0 || static_cast<size_t>(bounds.back()) > words.size) {
    throw std::invalid_argument("one counter and one range of rows per group");
  }
  return without_gil([&] {
    size_t grown = 0;
    for (size_t i = 0; i < counters.size(); ++i) {
      const size_t rows = bounds[i + 1] - bounds[i], before = counters[i]->bytes();
      const uint64_t factor = factors ? factors->data()[i] : 1;
      if (factor == 0) continue;
      counters[i]->add({words.offsets + bounds[i], words.data, rows}, all.subspan(bounds[i], rows),
                       factor);
      grown += counters[i]->bytes() - before;
    }
    return grown;
  });
}

using Grouped = std::tuple<Table, Output<int64_t>, Output<int64_t>>;

std::vector<Grouped> drain_groups(const std::vector<Counter*>& counters, size_t first, size_t count,
                                  size_t total) {
  if (std::ranges::count(counters, nullptr)) throw std::invalid_argument("a counter is None");
  const Partitions into{first, count, total};
  std::vector<Grouped> parts;
  for (auto& part : without_gil([&] { return Counter::drain_all(counters, into); })) {
    parts.emplace_back(to_python(std::move(part.table)), to_numpy(std::move(part.owners)),
                       to_numpy(std::move(part.bounds)));
  }
  return parts;
}

Table sort(Strings words, Input<uint64_t> counts) {
  const CountedWords table{words, one_per_row(counts, words)};
  return to_python(without_gil([&] { return sort_canonical(table); }));
}

template <auto Join>
Table join(const std::vector<std::pair<Strings, Input<uint64_t>>>& given, size_t threads) {
  std::vector<CountedWords> tables;
  for (const auto& [words, counts] : given) tables.push_back({words, one_per_row(counts, words)});
  return to_python(without_gil([&] { return Join(tables, std::max<size_t>(threads, 1)); }));
}

const Bindings bindings([](nb::module_& module) {
  nb::class_<Counter>(module, "Counter")
      .def(nb::init())
      .def("count", &count, "scanner"_a, "texts"_a, "weights"_a = nb::none())
      .def("add", &add, "words"_a, "counts"_a = nb::none(), "factor"_a = 1)
      .def("drain", &drain, "partitions"_a)
      .def_prop_ro("nbytes", &Counter::bytes);
  module.def("add_groups", &add_groups, "counters"_a, "words"_a, "counts"_a, "bounds"_a,
             "factors"_a = nb::none());
  module.def("drain_groups", &drain_groups, "counters"_a, "first"_a, "count"_a, "total"_a);
  module.def("sort_canonical", &sort, "words"_a, "counts"_a);
  module.def("merge_canonical", &join<merge_canonical>, "tables"_a, "threads"_a);
  module.def("group_by_count", &join<group_by_count>, "tables"_a, "threads"_a);
});

}  // namespace
}  // namespace isotok::python

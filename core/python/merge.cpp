#include <nanobind/stl/optional.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/unique_ptr.h>

#include "merge/merger.hpp"
#include "python/buffers.hpp"
#include "stop.hpp"

namespace isotok::python {
namespace {

void require(bool condition, const char* what) {
  if (!condition) throw std::invalid_argument(what);
}

std::unique_ptr<Merger> of_words(const TieOrder& order, Strings words, Input<uint64_t> counts,
                                 bool by_character, Input<uint32_t> rows, Input<int32_t> forms,
                                 uint32_t capacity, size_t threads, bool reuses_tokens) {
  require(counts.size() == words.size, "one count per word");
  require(rows.size() == (by_character ? kCodePoints : 256), "one row per unit");
  require(std::ranges::max(span_of(rows)) < forms.size() / Spelling::kPlaces, "forms for each row");
  nb::gil_scoped_release released;
  return Merger::of_words(words, {by_character, span_of(rows), span_of(forms)},
                          {span_of(counts), order, capacity, threads, reuses_tokens});
}

std::unique_ptr<Merger> of_ids(const TieOrder& order, Input<uint32_t> ids, Input<int64_t> first,
                               Input<uint64_t> counts, uint32_t capacity, size_t threads) {
  require(counts.size() + 1 == first.size(), "one count per word");
  require(static_cast<size_t>(first(counts.size())) <= ids.size(), "words lie within the ids");
  nb::gil_scoped_release released;
  return Merger::of_ids(span_of(ids), span_of(first), {span_of(counts), order, capacity, threads});
}

std::optional<std::tuple<uint32_t, uint32_t, uint64_t>> pop(Merger& merger) {
  const auto best = merger.pop();
  if (!best) return std::nullopt;
  return std::tuple(best->pair.left, best->pair.right, best->count);
}

// The left and right token of each pair. `order` is the merger's own, and gains their results.
Output<uint32_t> merge_best(Merger& merger, TieOrder& order, size_t most, uint32_t left_bits) {
  constexpr uint64_t kMayTakeLong = 1 << 20;
  std::vector<uint32_t> pairs;
  without_gil([&] {
    while (pairs.size() < 2 * most) {
      const auto best = merger.pop();
      if (!best) return;
      if (best->count >= kMayTakeLong) StopFlag::check();
      const auto [left, right] = best->pair;
      order.add_joined(left, right, left_bits);
      merger.merge(best->pair, order.size() - 1);
      pairs.insert(pairs.end(), {left, right});
    }
  });
  return to_numpy(std::move(pairs));
}

std::tuple<Output<uint32_t>, Output<uint64_t>, Output<uint8_t>> units(Strings words,
                                                                      Input<uint64_t> counts,
                                                                      bool by_character) {
  require(counts.size() == words.size, "one count per word");
  UnitCounts found = without_gil([&] { return count_units(words, span_of(counts), by_character); });
  return {to_numpy(std::move(found.units)), to_numpy(std::move(found.counts)),
          to_numpy(std::move(found.places))};
}

const Bindings bindings([](nb::module_& module) {
  const nb::call_guard<nb::gil_scoped_release> released;
  const nb::keep_alive<0, 1> keeps_order;
  nb::class_<TieOrder>(module, "TieOrder")
      .def(nb::init())
      .def(
          "add",
          [](TieOrder& order, nb::bytes key, uint32_t tag) {
            order.add({key.c_str(), key.size()}, tag);
          },
          "key"_a, "tag"_a);
  nb::class_<Merger>(module, "Merger")
      .def_static("of_words", &of_words, "order"_a, "words"_a, "counts"_a, "by_character"_a,
                  "rows"_a, "forms"_a, "capacity"_a, "threads"_a, "reuses_tokens"_a, keeps_order)
      .def_static("of_ids", &of_ids, "order"_a, "ids"_a, "first"_a, "counts"_a, "capacity"_a,
                  "threads"_a, keeps_order)
      .def("index", &Merger::index, "floor"_a, released)
      .def("pop", &pop)
      .def(
          "merge",
          [](Merger& merger, uint32_t left, uint32_t right, uint32_t token) {
            merger.merge({left, right}, token);
          },
          "left"_a, "right"_a, "token"_a, released)
      .def("merge_best", &merge_best, "order"_a, "most"_a, "left_bits"_a)
      .def_prop_ro("total", &Merger::total);
  module.def("count_units", &units, "words"_a, "counts"_a, "by_character"_a);
  module.attr("BREAK") = Spelling::kBreak;
  module.attr("VANISH") = Spelling::kVanish;
  module.attr("CONTINUES") = int{Spelling::kContinues};
  module.attr("ENDS") = int{Spelling::kEnds};
});

}  // namespace
}  // namespace isotok::python

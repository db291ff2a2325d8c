#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/unique_ptr.h>
#include <nanobind/stl/vector.h>

#include "merge/merger.hpp"
#include "merge/token_table.hpp"
#include "python/buffers.hpp"
#include "stop.hpp"

namespace isotok::python {
namespace {

void require(bool condition, const char* what) {
  if (!condition) throw std::invalid_argument(what);
}

std::unique_ptr<Merger> of_words(const TokenTable& tokens, Strings words, Input<uint64_t> counts,
                                 bool by_character, Input<uint32_t> rows, Input<int32_t> forms,
                                 uint32_t capacity, size_t threads, bool reuses_tokens) {
  require(counts.size() == words.size, "one count per word");
  require(rows.size() == (by_character ? kCodePoints : 256), "one row per unit");
  require(std::ranges::max(span_of(rows)) < forms.size() / kPlaces, "forms for each row");
  nb::gil_scoped_release released;
  return Merger::of_words(words, {by_character, span_of(rows), span_of(forms)},
                          {span_of(counts), tokens.order(), capacity, threads, reuses_tokens});
}

std::unique_ptr<Merger> of_ids(const TokenTable& tokens, Input<uint32_t> ids, Input<int64_t> first,
                               Input<uint64_t> counts, uint32_t capacity, size_t threads) {
  require(counts.size() + 1 == first.size(), "one count per word");
  require(static_cast<size_t>(first(counts.size())) <= ids.size(), "words lie within the ids");
  nb::gil_scoped_release released;
  return Merger::of_ids(span_of(ids), span_of(first),
                        {span_of(counts), tokens.order(), capacity, threads});
}

std::optional<std::tuple<uint32_t, uint32_t, uint64_t>> pop(Merger& merger) {
  const auto best = merger.pop();
  if (!best) return std::nullopt;
  return std::tuple(best->pair.left, best->pair.right, best->count);
}

// Merges up to `most` pairs, each the best whose name is free. `tokens` is the merger's own, and
// gains the results. Returns the left and right token of each pair, and the new names.
std::tuple<std::vector<uint32_t>, std::vector<std::string_view>> merge_best(Merger& merger,
                                                                            TokenTable& tokens,
                                                                            size_t most) {
  constexpr uint64_t kMayTakeLong = 1 << 20;
  std::vector<uint32_t> pairs;
  std::vector<std::string_view> names;
  without_gil([&] {
    while (names.size() < most) {
      const auto best = merger.pop();
      if (!best) return;
      if (best->count >= kMayTakeLong) StopFlag::check();
      const auto [left, right] = best->pair;
      if (!tokens.join(left, right)) continue;
      merger.merge(best->pair, tokens.size() - 1);
      pairs.insert(pairs.end(), {left, right});
      names.push_back(tokens.name(tokens.size() - 1));
    }
  });
  return {std::move(pairs), std::move(names)};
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
  const nb::keep_alive<0, 1> keeps_tokens;
  nb::class_<TokenTable>(module, "TokenTable")
      .def(nb::init<std::string_view>(), "prefix"_a)
      .def(
          "add",
          [](TokenTable& tokens, nb::bytes text, uint32_t tag, std::string_view name) {
            tokens.add({text.c_str(), text.size()}, tag, name);
          },
          "text"_a, "tag"_a, "name"_a)
      .def(
          "text",
          [](const TokenTable& tokens, uint32_t token) {
            const std::string& text = tokens.order().key(token);
            return nb::bytes(text.data(), text.size());
          },
          "token"_a)
      .def("name", &TokenTable::name, "token"_a)
      .def("take", &TokenTable::take, "name"_a)
      .def("is_taken", &TokenTable::is_taken, "name"_a)
      .def("join", &TokenTable::join, "left"_a, "right"_a);
  nb::class_<Merger>(module, "Merger")
      .def_static("of_words", &of_words, "tokens"_a, "words"_a, "counts"_a, "by_character"_a,
                  "rows"_a, "forms"_a, "capacity"_a, "threads"_a, "reuses_tokens"_a, keeps_tokens)
      .def_static("of_ids", &of_ids, "tokens"_a, "ids"_a, "first"_a, "counts"_a, "capacity"_a,
                  "threads"_a, keeps_tokens)
      .def("index", &Merger::index, "floor"_a, released)
      .def("pop", &pop)
      .def("put_back", &Merger::put_back)
      .def(
          "merge",
          [](Merger& merger, uint32_t left, uint32_t right, uint32_t token) {
            merger.merge({left, right}, token);
          },
          "left"_a, "right"_a, "token"_a, released)
      .def("merge_best", &merge_best, "tokens"_a, "most"_a)
      .def_prop_ro("total", &Merger::total);
  module.def("count_units", &units, "words"_a, "counts"_a, "by_character"_a);
  module.attr("BREAK") = UnitTokens::kBreak;
  module.attr("VANISH") = UnitTokens::kVanish;
  module.attr("CONTINUES") = kContinuesWord;
  module.attr("ENDS") = kEndsWord;
});

}  // namespace
}  // namespace isotok::python

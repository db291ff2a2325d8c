#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/unique_ptr.h>
#include <nanobind/stl/vector.h>

#include "merge/merger.hpp"
#include "merge/recounting.hpp"
#include "merge/table_shard.hpp"
#include "merge/token_table.hpp"
#include "python/buffers.hpp"
#include "stop.hpp"

namespace isotok::python {
namespace {

void require(bool condition, const char* what) {
  if (!condition) throw std::invalid_argument(what);
}

void add_words(TableShard& shard, Strings words, Input<uint64_t> counts, bool by_character,
               Input<uint32_t> rows, Input<int32_t> forms) {
  require(counts.size() == words.size, "one count per word");
  require(rows.size() == (by_character ? kCodePoints : 256), "one row per unit");
  require(std::ranges::max(span_of(rows)) < forms.size() / kPlaces, "forms for each row");
  nb::gil_scoped_release released;
  shard.add_words(words, span_of(counts), {by_character, span_of(rows), span_of(forms)});
}

void add_ids(TableShard& shard, Input<uint32_t> ids, Input<int64_t> first, Input<uint64_t> counts) {
  require(counts.size() + 1 == first.size(), "one count per word");
  require(static_cast<size_t>(first(counts.size())) <= ids.size(), "words lie within the ids");
  nb::gil_scoped_release released;
  shard.add_ids(span_of(ids), span_of(first), span_of(counts));
}

// `tokens` has the left and then the right token of each merge.
void replay(TableShard& shard, const std::vector<uint32_t>& tokens) {
  std::vector<Pair> merges;
  for (size_t i = 1; i < tokens.size(); i += 2) merges.push_back({tokens[i - 1], tokens[i]});
  without_gil([&] { shard.replay(merges); });
}

// Messages are `bytes` in Python, which cost the least to send.
nb::bytes to_bytes(const Message& message) {
  return nb::bytes(message.words.data(), message.words.size() * sizeof(uint32_t));
}

std::span<const uint32_t> words_of(const nb::bytes& message) {
  return {static_cast<const uint32_t*>(message.data()), message.size() / sizeof(uint32_t)};
}

nb::bytes answer(TableShard& shard, nb::bytes request) {
  Message report;
  const Reader reader(words_of(request));
  without_gil([&] { shard.answer(reader, report); });
  return to_bytes(report);
}

std::unique_ptr<Merger> of_shard(const TokenTable& tokens, TableShard& shard, uint32_t capacity,
                                 bool reuses_tokens, bool batches) {
  return Merger::make(directly(shard), {tokens.order(), capacity, batches, reuses_tokens});
}

// Takes the words from the shard of an earlier merger. Neither may be used again.
std::unique_ptr<Merger> recounting(const TokenTable& tokens, Merger& earlier, TableShard& shard,
                                   uint32_t capacity) {
  require(capacity >= tokens.size(), "a capacity for all tokens");
  return without_gil([&] {
    earlier.flush();
    return make_recounting_merger(shard.take_words(capacity), tokens.order());
  });
}

using Ask = nb::typed<nb::callable, std::vector<nb::bytes>(nb::bytes)>;
using Accepts = nb::typed<nb::callable, bool(nb::bytes)>;

std::unique_ptr<Merger> of_shards(const TokenTable& tokens, Ask ask, uint32_t capacity,
                                  bool reuses_tokens, std::optional<Accepts> accepts) {
  const auto exchange = [ask](const Message& request, std::vector<Message>& reports) {
    nb::gil_scoped_acquire held;
    const auto given = nb::cast<std::vector<nb::bytes>>(ask(to_bytes(request)));
    require(!given.empty(), "at least one shard");
    reports.resize(given.size());
    for (size_t i = 0; i < given.size(); ++i) {
      const auto words = words_of(given[i]);
      reports[i].words.assign(words.begin(), words.end());
    }
  };
  Merger::Setup setup{tokens.order(), capacity, true, reuses_tokens};
  if (accepts) {
    setup.accepts = [accepts](std::string_view text) {
      nb::gil_scoped_acquire held;
      return nb::cast<bool>((*accepts)(nb::bytes(text.data(), text.size())));
    };
  }
  return Merger::make(exchange, setup);
}

std::optional<std::tuple<uint32_t, uint32_t, uint64_t>> pop(Merger& merger) {
  const auto best = merger.pop();
  if (!best) return std::nullopt;
  return std::tuple(best->pair.left, best->pair.right, best->count);
}

// True for every token that holds an address or a key, and for few others: see models/private.py.
bool may_be_private(std::string_view left, std::string_view right) {
  constexpr size_t kShortestKey = 20;
  bool has_mark = false, has_dot = false;
  for (const std::string_view part : {left, right}) {
    for (const char byte : part) {
      has_mark |= byte == '@' || byte == '/' || (byte >= '0' && byte <= '9');
      has_dot |= byte == '.';
    }
  }
  return has_mark && (has_dot || left.size() + right.size() >= kShortestKey);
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
      if (const auto later = merger.coming(8)) {
        for (const uint32_t token : {later->left, later->right}) tokens.prefetch_places(token);
      }
      if (const auto soon = merger.coming(3)) {
        for (const uint32_t token : {soon->left, soon->right}) tokens.prefetch_texts(token);
      }
      const auto [left, right] = best->pair;
      if (may_be_private(tokens.order().key(left), tokens.order().key(right))) {
        return merger.put_back();
      }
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
            const std::string_view text = tokens.order().key(token);
            return nb::bytes(text.data(), text.size());
          },
          "token"_a)
      .def("name", &TokenTable::name, "token"_a)
      .def("take", &TokenTable::take, "name"_a)
      .def("is_taken", &TokenTable::is_taken, "name"_a)
      .def("join", &TokenTable::join, "left"_a, "right"_a);
  nb::class_<TableShard>(module, "TableShard")
      .def_static(
          "make",
          [](size_t most_symbols, uint32_t tokens, uint32_t capacity, size_t threads, bool reuses) {
            return TableShard::make({most_symbols, tokens, capacity, threads, reuses});
          },
          "most_symbols"_a, "tokens"_a, "capacity"_a, "threads"_a, "reuses_tokens"_a)
      .def("add_words", &add_words, "words"_a, "counts"_a, "by_character"_a, "rows"_a, "forms"_a)
      .def("add_ids", &add_ids, "ids"_a, "first"_a, "counts"_a)
      .def("replay", &replay, "pairs"_a)
      .def("answer", &answer, "request"_a);
  nb::class_<Merger>(module, "Merger")
      .def_static("of_shard", &of_shard, "tokens"_a, "shard"_a, "capacity"_a, "reuses_tokens"_a,
                  "batches"_a, keeps_tokens, nb::keep_alive<0, 2>())
      .def_static("of_shards", &of_shards, "tokens"_a, "ask"_a, "capacity"_a, "reuses_tokens"_a,
                  "accepts"_a.none(), keeps_tokens)
      .def_static("recounting", &recounting, "tokens"_a, "earlier"_a, "shard"_a, "capacity"_a,
                  keeps_tokens)
      .def("index", &Merger::index, "floor"_a, released)
      .def("pop", &pop)
      .def("keep_best", &Merger::keep_best, "pairs"_a, released)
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
  module.attr("MOST_TO_RECOUNT") = kMostToRecount;
  module.attr("BREAK") = UnitTokens::kBreak;
  module.attr("VANISH") = UnitTokens::kVanish;
  module.attr("CONTINUES") = kContinuesWord;
  module.attr("ENDS") = kEndsWord;
});

}  // namespace
}  // namespace isotok::python

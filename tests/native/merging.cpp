// The fast mergers against the plain one, over random table shards.
#include <algorithm>
#include <functional>

#include "fuzz.hpp"
#include "merge/merger.hpp"
#include "merge/recounting.hpp"
#include "merge/table_shard.hpp"

namespace isotok {
namespace {

// A merger over table shards that each have a random range of the words.
struct Sharded {
  Sharded(const WordCounts& table, const TieOrder& order, size_t count, TableShard::Setup setup,
          std::span<const Pair> known = {},
          std::function<bool(std::string_view)> accepts = nullptr) {
    const std::vector<uint32_t> ids(table.data.begin(), table.data.end());
    const size_t rows = table.counts.size();
    for (size_t left = count, start = 0; left; --left) {
      const size_t size = left > 1 ? below(rows - start + 1) : rows - start;
      const auto first = std::span(table.offsets).subspan(start, size + 1);
      setup.most_symbols = first.back() - first.front() + size;
      shards.push_back(TableShard::make(setup));
      shards.back()->add_ids(ids, first, std::span(table.counts).subspan(start, size));
      shards.back()->replay(known);
      start += size;
    }
    const auto exchange = [this](const Message& request, std::vector<Message>& reports) {
      reports.assign(shards.size(), {});
      for (size_t i = 0; i < shards.size(); ++i) {
        shards[i]->answer(Reader(request.words), reports[i]);
      }
    };
    const bool batches = count > 1 || accepts || below(2);
    merger = Merger::make(exchange, {order, setup.capacity, batches, setup.reuses_tokens, accepts});
  }

  // Changes to a recounting merger, if there is just one shard. Returns whether it did.
  bool hand_over(const TieOrder& order, uint32_t capacity) {
    if (shards.size() != 1) return false;
    merger->flush();
    merger = make_recounting_merger(shards[0]->take_words(capacity), order);
    shards.clear();
    return true;
  }

  std::vector<std::unique_ptr<TableShard>> shards;
  std::unique_ptr<Merger> merger;
};

}  // namespace

// The fast merger against the plain one. Now and then it starts again from the merges so far,
// raises its floor, or hands its words over to a recounting merger.
void check_merging(const WordCounts& table) {
  TieOrder order;
  for (uint32_t byte = 0; byte < 256; ++byte) order.add("", 1000 + byte);
  TableShard::Setup setup{0, 256, below(8) ? 300u : 70'000u, 1 + below(3)};
  setup.symbols_per_thread = 1 + below(200);
  const Sharded plain(table, order, 1 + below(2), {0, 256, 300, 1, true});
  const uint64_t floor = 1 + below(5);
  plain.merger->index(floor);
  std::optional<Sharded> fast;
  std::vector<Pair> merges;
  for (uint32_t token = 256; token < 300; ++token) {
    const bool is_new = !fast || !below(60);
    if (is_new) fast.emplace(table, order, 1 + below(3), setup, merges);
    const bool is_handed_over = !below(8) && fast->hand_over(order, setup.capacity + below(3));
    if (is_new || is_handed_over || !below(30)) fast->merger->index(floor);
    if (!below(8) && fast->merger->pop()) fast->merger->put_back();
    if (!below(6)) fast->merger->keep_best(below(12));
    auto best = fast->merger->pop();
    if (!best) fast->merger->index(floor), best = fast->merger->pop();  // The floor may have risen.
    const auto expected = plain.merger->pop();
    expect(best.has_value() == expected.has_value(), "when pairs run out");
    if (!best) return;
    expect(best->pair == expected->pair && best->count == expected->count, "the best pair");
    order.add("", below(2) ? token : 2000 + token);  // A new token may win ties or lose them.
    merges.push_back(best->pair);
    fast->merger->merge(best->pair, token);
    plain.merger->merge(best->pair, token);
    expect(fast->merger->total() == plain.merger->total(), "the number of tokens");
  }
}

// A merger that merges pairs early, against the plain one. Its predictions are often wrong, and the
// vocabulary may end while it holds pairs that it merged early.
void check_early_merges(const WordCounts& table) {
  TieOrder order;
  const char shuffle = below(256);
  for (uint32_t byte = 0; byte < 256; ++byte) order.add(std::string(1, byte ^ shuffle), 0);
  const uint32_t capacity = 256 + below(200);
  TableShard::Setup setup{0, 256, capacity, 1 + below(3)};
  setup.symbols_per_thread = 1 + below(200);
  const auto passes = [](size_t salt, std::string_view key) {
    return (std::hash<std::string_view>()(key) + salt) % 16 != 0;
  };
  const size_t salt = below(3);
  const Sharded plain(table, order, 1, {0, 256, capacity, 1, true});
  const Sharded fast(table, order, 1 + below(3), setup, {}, std::bind_front(passes, salt));
  const auto pop_allowed = [&](Merger& merger) {
    while (true) {
      const auto best = merger.pop();
      if (!best) return best;
      const auto [left, right] = best->pair;
      if (passes(0, std::string(order.key(left)).append(order.key(right)))) return best;
    }
  };
  const uint64_t floor = 1 + below(3);
  plain.merger->index(floor);
  for (uint32_t token = 256; token < capacity; ++token) {
    if (token == 256 || !below(100)) fast.merger->index(floor);
    if (!below(8) && fast.merger->pop()) fast.merger->put_back();
    if (!below(12)) fast.merger->keep_best(below(30));
    auto best = pop_allowed(*fast.merger);
    if (!best) fast.merger->index(floor), best = pop_allowed(*fast.merger);
    const auto expected = pop_allowed(*plain.merger);
    expect(best.has_value() == expected.has_value(), "when pairs run out, with early merges");
    if (!best) return;
    expect(best->pair == expected->pair && best->count == expected->count, "an early merge");
    order.set_joined(token, best->pair.left, best->pair.right);
    fast.merger->merge(best->pair, token);
    plain.merger->merge(best->pair, token);
    expect(fast.merger->total() == plain.merger->total(), "the tokens after an early merge");
  }
}

// Short words of few letters, with repeats such as "abab", and with many pairs near the floor.
WordCounts crowded_table() {
  const size_t letters = 2 + below(24);
  Words syllables(1 + below(20));
  for (std::string& syllable : syllables) {
    for (size_t size = below(4) ? 2 : 1 + below(3); size; --size) syllable += 'a' + below(letters);
  }
  OwnedStrings words;
  // A large table has long runs of one count, and pairs that occur in only one stretch of it.
  const bool is_large = !below(100);
  for (size_t row = 0, rows = 1 + below(is_large ? 60'000 : 3 * syllables.size()); row < rows;
       ++row) {
    const std::string& first =
        syllables[is_large ? row * syllables.size() / rows : below(syllables.size())];
    words.push(first + (below(4) ? first : syllables[below(syllables.size())]));
  }
  WordCounts table(words.view().size, words.data.size());
  std::ranges::copy(words.offsets, table.offsets.begin());
  std::ranges::copy(words.data, table.data.begin());
  const size_t spread = below(2) ? 1 : 1000;
  for (uint64_t& count : table.counts) count = below(8) ? 1 + below(spread) : 2;
  return table;
}

}  // namespace isotok

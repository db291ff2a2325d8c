// Merges sorted word tables. Each thread merges one range of the sort order, from all the tables.

#include <vector>

#include "count/keys.hpp"
#include "count/order.hpp"
#include "crew.hpp"

namespace isotok {
namespace {

constexpr size_t kRowsPerThread = 64;

// The next row of one table, with a sort key that settles most comparisons without a branch.
struct Head {
  unsigned __int128 high = -1;  // the count, inverted, above the word's first eight bytes
  uint64_t low = -1;            // seven more bytes, above the length up to 16
  CountedWords table{};
  size_t row = 0, stop = 0;

  void read() {
    if (row == stop) {
      high = low = -1;
      high |= high << 64;
      return;
    }
    const uint8_t* const word = table.words.begin(row);
    const size_t length = table.words.length(row), first = std::min<size_t>(length, 8);
    const ptrdiff_t readable = table.words.begin(table.words.size) - word;
    high = static_cast<unsigned __int128>(~table.counts[row]) << 64 |
           leading_bytes(word, first, readable);
    low = leading_bytes(word + first, std::min<size_t>(length - first, 7), readable - first) |
          std::min<size_t>(length, 16);
    // The processor's own prefetcher cannot follow this many streams.
    __builtin_prefetch(table.words.offsets + std::min(row + 16, stop));
    __builtin_prefetch(table.counts.data() + std::min(row + 16, stop));
    __builtin_prefetch(word + std::min<ptrdiff_t>(readable, 192));
  }

  bool operator<(const Head& other) const {
    const bool same_high = high == other.high;
    if (same_high & (low == other.low)) [[unlikely]] {
      return row < stop && table.words[row] < other.table.words[other.row];
    }
    return (high < other.high) | (same_high & (low < other.low));
  }
};

// A k-way merge with a loser tree: each new row takes one comparison on each level.
void interleave(std::vector<Head> heads, WordWriter writer) {
  const size_t leaves = std::bit_ceil(heads.size());
  heads.resize(leaves);
  std::vector<size_t> losers(leaves), winners(2 * leaves);
  for (size_t i = 0; i < leaves; ++i) heads[winners[leaves + i] = i].read();
  for (size_t node = leaves - 1; node; --node) {
    const size_t a = winners[2 * node], b = winners[2 * node + 1];
    winners[node] = heads[b] < heads[a] ? b : a;
    losers[node] = a ^ b ^ winners[node];
  }
  for (size_t winner = winners[1], step = 0; heads[winner].row < heads[winner].stop; ++step) {
    heed_stop(step);
    Head& head = heads[winner];
    writer.put(head.table.words, head.row, head.table.counts[head.row]);
    ++head.row;
    head.read();
    for (size_t node = (leaves + winner) / 2; node; node /= 2) {
      const size_t rival = losers[node];
      const size_t swap = (winner ^ rival) & -size_t{heads[rival] < heads[winner]};
      losers[node] = rival ^ swap;
      winner ^= swap;
    }
  }
}

size_t rows_before(const CountedWords& table, uint64_t count, std::string_view word) {
  const auto is_before = [&](const uint64_t& own) {
    return own != count ? own > count : table.words[&own - table.counts.data()] < word;
  };
  return std::partition_point(table.counts.begin(), table.counts.end(), is_before) -
         table.counts.begin();
}

}  // namespace

WordCounts merge_canonical(std::span<const CountedWords> tables, size_t threads) {
  size_t rows = 0, bytes = 0;
  CountedWords largest{};
  for (const CountedWords& table : tables) {
    rows += table.words.size;
    bytes += table.words.bytes();
    if (table.words.size > largest.words.size) largest = table;
  }
  WordCounts merged(rows, bytes);
  // Words are spread over the tables by hash, so any one table shows where to divide the order.
  Crew crew(std::clamp<size_t>(largest.words.size / kRowsPerThread, 1, threads));
  const auto bound = [&](const CountedWords& table, size_t part) -> size_t {
    if (part == 0) return 0;
    if (part == crew.size()) return table.words.size;
    const size_t row = largest.words.size * part / crew.size();
    return rows_before(table, largest.counts[row], largest.words[row]);
  };
  crew.run(crew.size(), [&](size_t part) {
    std::vector<Head> heads;
    size_t row = 0, start = 0, stop = 0;
    for (const CountedWords& table : tables) {
      Head& head = heads.emplace_back();
      head.table = table;
      row += head.row = bound(table, part);
      head.stop = bound(table, part + 1);
      start += table.words.offsets[head.row] - table.words.offsets[0];
      stop += table.words.offsets[head.stop] - table.words.offsets[0];
    }
    interleave(std::move(heads), WordWriter(merged, row, start, stop));
  });
  return merged;
}

}  // namespace isotok

#include "count/order.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "stop.hpp"

namespace isotok {
namespace {

struct Entry {
  uint64_t key;
  int64_t row;
};

// A radix sort from the top byte in which keys differ.
void sort_by_key(std::span<Entry> entries, Entry* spare) {
  if (entries.size() <= 48) return void(std::ranges::sort(entries, {}, &Entry::key));
  uint64_t differing = 0;
  for (const Entry& entry : entries) differing |= entry.key ^ entries[0].key;
  if (!differing) return;
  const int shift = std::max(0, 56 - __builtin_clzll(differing));
  std::array<size_t, 257> starts{};
  for (const Entry& entry : entries) ++starts[(entry.key >> shift & 255) + 1];
  for (size_t digit = 0; digit < 256; ++digit) starts[digit + 1] += starts[digit];
  for (const Entry& entry : entries) spare[starts[entry.key >> shift & 255]++] = entry;
  std::copy_n(spare, entries.size(), entries.begin());
  for (size_t digit = 0, start = 0; digit < 256; start = starts[digit++]) {
    if (starts[digit] - start > 1)
      sort_by_key(entries.subspan(start, starts[digit] - start), spare);
  }
}

// Seven bytes of the word from `depth` on, then how many of them there were.
uint64_t key_at(std::string_view word, size_t depth) {
  uint64_t bytes = 0;
  const size_t length = std::min<size_t>(word.size() - depth, 7);
  if (word.size() - depth >= 8) {
    std::memcpy(&bytes, word.data() + depth, 8);
  } else {
    for (size_t i = 0; i < length; ++i) bytes |= uint64_t{uint8_t(word[depth + i])} << 8 * i;
  }
  return (__builtin_bswap64(bytes) & ~uint64_t{255}) | length;
}

}  // namespace

std::vector<int64_t> canonical_order(CountedWords table) {
  const Pages<Entry> entries(table.words.size), spare(table.words.size);
  for (size_t row = 0; row < entries.size(); ++row) {
    entries[row] = {~table.counts[row], static_cast<int64_t>(row)};
  }
  struct Tie {
    std::span<Entry> entries;
    size_t depth;
  };
  std::vector<Tie> ties;
  const auto sort = [&](std::span<Entry> range, size_t next_depth) {
    sort_by_key(range, spare.begin());
    for (size_t start = 0, stop = 0; start < range.size(); start = stop) {
      while (stop < range.size() && range[stop].key == range[start].key) ++stop;
      const bool goes_on = next_depth == 0 || (range[start].key & 255) == 7;
      if (stop - start > 1 && goes_on)
        ties.push_back({range.subspan(start, stop - start), next_depth});
    }
  };
  sort({entries.begin(), entries.size()}, 0);
  while (!ties.empty()) {
    const Tie tie = ties.back();
    ties.pop_back();
    for (Entry& entry : tie.entries) entry.key = key_at(table.words[entry.row], tie.depth);
    sort(tie.entries, tie.depth + 7);
  }
  std::vector<int64_t> rows(entries.size());
  std::transform(entries.begin(), entries.end(), rows.begin(), [](Entry e) { return e.row; });
  return rows;
}

WordCounts merge_canonical(std::span<const CountedWords> tables) {
  // Most comparisons end at the key: the count, inverted, above the word's first bytes.
  struct Head {
    unsigned __int128 key;
    const CountedWords* table;
    size_t row;

    std::string_view word() const { return table->words[row]; }
    void read() {
      key = static_cast<unsigned __int128>(~table->counts[row]) << 64 | key_at(word(), 0);
    }
    bool operator<(const Head& other) const {
      return key != other.key ? key < other.key : word() < other.word();
    }
  };
  std::vector<Head> heads;
  size_t rows = 0, bytes = 0;
  for (const CountedWords& table : tables) {
    if (table.words.size) heads.emplace_back(Head{0, &table, 0}).read();
    rows += table.words.size;
    bytes += table.words.bytes();
  }
  WordCounts merged;
  merged.words.offsets.reserve(rows + 1);
  merged.words.data.reserve(bytes);
  merged.counts.reserve(rows);
  std::sort(heads.begin(), heads.end());  // A sorted array is a heap.
  while (!heads.empty()) {
    heed_stop(merged.counts.size());
    Head moving = heads[0];
    merged.words.push(moving.word());
    merged.counts.push_back(moving.table->counts[moving.row]);
    if (++moving.row < moving.table->words.size) {
      moving.read();
    } else {
      moving = heads.back();
      heads.pop_back();
    }
    size_t at = 0;
    for (size_t child = 1; child < heads.size(); at = child, child = 2 * at + 1) {
      child += child + 1 < heads.size() && heads[child + 1] < heads[child];
      if (!(heads[child] < moving)) break;
      heads[at] = heads[child];
    }
    if (!heads.empty()) heads[at] = moving;
  }
  return merged;
}

}  // namespace isotok

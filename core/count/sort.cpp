// Sorts by count, and then by seven bytes of the words at a time for as long as they tie.

#include <array>
#include <numeric>
#include <vector>

#include "count/keys.hpp"
#include "count/order.hpp"

namespace isotok {
namespace {

constexpr size_t kLookAhead = 16;
constexpr uint64_t kCommon = 256;  // Nearly all words count less, and are placed in one pass.

struct Entry {
  uint64_t key;
  size_t row;
};

using Entries = std::span<Entry>;

void insertion_sort(Entries entries) {
  for (size_t i = 1; i < entries.size(); ++i) {
    const Entry moving = entries[i];
    size_t at = i;
    for (; at && entries[at - 1].key > moving.key; --at) entries[at] = entries[at - 1];
    entries[at] = moving;
  }
}

// A radix sort from the top bits in which keys differ. Buckets that come out small are left for
// one insertion sort over all of them.
void sort_by_key(Entries entries, Entry* spare) {
  constexpr size_t kFew = 20;
  if (entries.size() <= kFew) return insertion_sort(entries);
  uint64_t differing = 0;
  for (const Entry& entry : entries) differing |= entry.key ^ entries[0].key;
  if (!differing) return;
  const int bits = entries.size() < 256 ? 6 : entries.size() < 8192 ? 8 : 11;
  const int shift = std::max<int>(0, std::bit_width(differing) - bits);
  const size_t digits = size_t{1} << bits;
  const auto digit_of = [=](const Entry& entry) { return entry.key >> shift & (digits - 1); };
  size_t starts[(1 << 11) + 1];
  std::fill_n(starts, digits + 1, 0);
  for (const Entry& entry : entries) ++starts[digit_of(entry) + 1];
  std::partial_sum(starts, starts + digits, starts);
  for (const Entry& entry : entries) spare[starts[digit_of(entry)]++] = entry;
  std::copy_n(spare, entries.size(), entries.begin());
  size_t done = 0;
  for (size_t digit = 0, start = 0; digit < digits; start = starts[digit++]) {
    if (starts[digit] - start <= kFew) continue;
    insertion_sort(entries.subspan(done, start - done));
    sort_by_key(entries.subspan(start, starts[digit] - start), spare);
    done = starts[digit];
  }
  insertion_sort(entries.subspan(done));
}

// Seven bytes of the word from `depth` on, then how many of them there were.
uint64_t key_at(Strings words, size_t row, size_t depth) {
  const uint8_t* const at = words.begin(row) + depth;
  const size_t length = std::min<size_t>(words.length(row) - depth, 7);
  return leading_bytes(at, length, words.begin(words.size) - at) | length;
}

// Calls visit(i) for each i below `size`, with the word of row_at(i) fetched ahead of time.
template <class RowAt, class Visit>
void with_words_fetched(Strings words, size_t size, size_t depth, RowAt row_at, Visit visit) {
  for (size_t i = 0; i < size; ++i) {
    __builtin_prefetch(words.offsets + row_at(std::min(i + 2 * kLookAhead, size - 1)));
    __builtin_prefetch(words.begin(row_at(std::min(i + kLookAhead, size - 1))) + depth);
    visit(i);
  }
}

// Visits each run of entries with equal keys.
template <class Visit>
void each_equal(Entries entries, Visit visit) {
  for (size_t start = 0, stop = 0; start < entries.size(); start = stop) {
    while (stop < entries.size() && entries[stop].key == entries[start].key) ++stop;
    visit(entries.subspan(start, stop - start));
  }
}

// Orders the rows by count, writes the counts in that order, and gives each row its first key.
// Returns the runs of entries with equal counts.
std::vector<Entries> sort_by_count(CountedWords table, Entries entries, Entry* spare,
                                   uint64_t* counts) {
  const auto bucket_of = [](uint64_t count) { return kCommon - std::min(count, kCommon); };
  std::array<size_t, kCommon + 2> starts{};
  for (const uint64_t count : table.counts) ++starts[bucket_of(count) + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  for (size_t row = 0; row < entries.size(); ++row) {
    const uint64_t count = table.counts[row];
    const uint64_t key = count < kCommon ? key_at(table.words, row, 0) : ~count;
    entries[starts[bucket_of(count)]++] = {key, row};
  }
  std::vector<Entries> ties;
  const auto add = [&](Entries equal, uint64_t count) {
    counts = std::fill_n(counts, equal.size(), count);
    if (equal.size() > 1) ties.push_back(equal);
  };
  const Entries common = entries.first(starts[0]);
  sort_by_key(common, spare);
  each_equal(common, [&](Entries equal) { add(equal, ~equal[0].key); });
  for (Entry& entry : common) entry.key = key_at(table.words, entry.row, 0);
  for (size_t bucket = 1; bucket <= kCommon; ++bucket) {
    add(entries.subspan(starts[bucket - 1], starts[bucket] - starts[bucket - 1]), kCommon - bucket);
  }
  return ties;
}

}  // namespace

WordCounts sort_canonical(CountedWords table) {
  const Strings words = table.words;
  WordCounts sorted(words.size, words.bytes());
  const Pages<Entry> entries(words.size);
  Pages<Entry> spare(words.size);
  std::vector<Entries> ties = sort_by_count(table, entries, spare.begin(), sorted.counts.begin());
  std::vector<Entries> deeper;
  // Most ties are of two or three words, so their next keys are all fetched in one loop.
  std::vector<Entry*> tied;
  for (size_t depth = 7; !ties.empty(); depth += 7) {
    const auto fetch_keys = [&] {
      with_words_fetched(
          words, tied.size(), depth, [&](size_t i) { return tied[i]->row; },
          [&](size_t i) { tied[i]->key = key_at(words, tied[i]->row, depth); });
      tied.clear();
    };
    for (const Entries tie : ties) {
      sort_by_key(tie, spare.begin());
      each_equal(tie, [&](Entries equal) {
        if (equal.size() == 1 || (equal[0].key & 255) < 7) return;
        deeper.push_back(equal);
        for (Entry& entry : equal) tied.push_back(&entry);
        if (tied.size() > 4096) fetch_keys();
      });
    }
    fetch_keys();
    ties.swap(deeper);
    deeper.clear();
  }
  spare = {};
  WordWriter writer(sorted);
  with_words_fetched(
      words, words.size, 0, [&](size_t i) { return entries[i].row; },
      [&](size_t i) { writer.put(words, entries[i].row, sorted.counts[i]); });
  return sorted;
}

}  // namespace isotok

// Groups the words of several tables by count, with one counting sort.
//
// Words of one count are also grouped by how they begin. A pair's occurrences then lie closer
// together, and merging is about as fast as over words in canonical order.

#include <array>
#include <map>
#include <unordered_map>
#include <vector>

#include "count/keys.hpp"
#include "count/order.hpp"
#include "crew.hpp"

namespace isotok {
namespace {

constexpr size_t kRowsPerThread = 1 << 12, kMostThreads = 16;
constexpr size_t kRowsPerBucket = 64, kMostBucketsPerCount = 1 << 12;

// A value for each count. Nearly all words have a small count, which is an index.
template <class Value>
struct ByCount {
  Value& operator[](uint64_t count) { return count < small.size() ? small[count] : large[count]; }
  const Value& at(uint64_t count) const {
    return count < small.size() ? small[count] : large.at(count);
  }

  std::array<Value, 256> small{};
  std::unordered_map<uint64_t, Value> large;
};

// A 16-bit hash of the word's first two bytes, after the space or U+2581 that leads most words.
uint32_t beginning_of(Strings words, size_t row) {
  const uint8_t* const word = words.begin(row);
  uint64_t bytes =
      leading_bytes(word, std::min<size_t>(words.length(row), 8), words.begin(words.size) - word);
  bytes <<= 8 * (bytes >> 56 == ' ') + 24 * (bytes >> 40 == 0xE29681);
  return static_cast<uint32_t>(bytes >> 48) * 0x9E3779B1 >> 16;
}

// Numbers the buckets: each count has a range of them, from the highest count down.
class Buckets {
 public:
  explicit Buckets(std::span<const ByCount<size_t>> histograms) {
    std::map<uint64_t, size_t, std::greater<>> rows;
    for (const auto& histogram : histograms) {
      for (size_t count = 0; count < histogram.small.size(); ++count) {
        if (histogram.small[count]) rows[count] += histogram.small[count];
      }
      for (const auto& [count, own] : histogram.large) rows[count] += own;
    }
    for (const auto& [count, own] : rows) {
      ranges_[count] = {size_, std::min(own / kRowsPerBucket + 1, kMostBucketsPerCount)};
      size_ += ranges_[count].size;
    }
  }

  size_t size() const { return size_; }
  size_t of(const CountedWords& table, size_t row) const {
    const Range range = ranges_.at(table.counts[row]);
    return range.first + (beginning_of(table.words, row) * range.size >> 16);
  }

 private:
  struct Range {
    size_t first, size;
  };

  ByCount<Range> ranges_;
  size_t size_ = 0;
};

// Calls visit(table, row) for rows `start` to `stop` of all the tables, taken end to end.
template <class Visit>
void each_row(std::span<const CountedWords> tables, size_t start, size_t stop, Visit visit) {
  for (const CountedWords table : tables) {
    const size_t rows = table.words.size;
    for (size_t row = start, end = std::min(stop, rows); row < end; ++row) {
      heed_stop(row);
      visit(table, row);
    }
    start -= std::min(start, rows);
    stop -= std::min(stop, rows);
  }
}

struct Size {
  size_t rows, bytes;
};

}  // namespace

WordCounts group_by_count(std::span<const CountedWords> tables, size_t threads) {
  size_t rows = 0;
  for (const CountedWords& table : tables) rows += table.words.size;
  Crew crew(std::clamp<size_t>(rows / kRowsPerThread, 1, std::min(threads, kMostThreads)));
  const size_t parts = crew.size();
  const auto in_parallel = [&](auto& states, auto visit) {
    crew.run(parts, [&](size_t part) {
      auto& own = states[part];
      each_row(tables, rows * part / parts, rows * (part + 1) / parts,
               [&](const CountedWords& table, size_t row) { visit(own, table, row); });
    });
  };

  std::vector<ByCount<size_t>> histograms(parts);
  in_parallel(histograms, [](auto& own, auto& table, size_t row) { ++own[table.counts[row]]; });
  const Buckets buckets(histograms);

  std::vector sizes(parts, std::vector<Size>(buckets.size()));
  in_parallel(sizes, [&](auto& own, auto& table, size_t row) {
    Size& size = own[buckets.of(table, row)];
    size = {size.rows + 1, size.bytes + table.words.length(row)};
  });

  size_t bytes = 0;
  for (const CountedWords& table : tables) bytes += table.words.bytes();
  WordCounts grouped(rows, bytes);
  std::vector<std::vector<WordWriter>> writers(parts);
  Size done{};
  for (size_t bucket = 0; bucket < buckets.size(); ++bucket) {
    for (size_t part = 0; part < parts; ++part) {
      const Size size = sizes[part][bucket];
      writers[part].emplace_back(grouped, done.rows, done.bytes, done.bytes + size.bytes);
      done = {done.rows + size.rows, done.bytes + size.bytes};
    }
  }
  in_parallel(writers, [&](auto& own, auto& table, size_t row) {
    WordWriter& writer = own[buckets.of(table, row)];
    writer.put(table.words, row, table.counts[row]);
    writer.prefetch();
  });
  return grouped;
}

}  // namespace isotok

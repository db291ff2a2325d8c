// A hash table that counts words, and hands them over in partitions.
#pragma once

#include <span>
#include <vector>

#include "count/keys.hpp"
#include "count/slots.hpp"
#include "count/word_counts.hpp"
#include "scan/scanner.hpp"

namespace isotok {

// Partitions `first` to `first + count - 1`, with all hashes divided into `total` equal ranges.
struct Partitions {
  size_t first, count, total;
};

// The words of several counters. Those of `owners[i]` are rows `bounds[i]` to `bounds[i + 1]`.
struct GroupedCounts {
  WordCounts table;
  std::vector<int64_t> owners, bounds{0};
};

// Word counts for one thread. A count that would pass 2^64 - 1 throws std::overflow_error.
class Counter {
 public:
  // `count` splits texts into words, and `add` takes words as they are. With empty `weights` or
  // `counts`, each row counts once. A weight of zero skips its row.
  void count(const Scanner& scanner, Strings texts, std::span<const uint64_t> weights);
  void add(Strings words, std::span<const uint64_t> counts, uint64_t factor);

  // Empties the counter. A word's partition depends on its bytes alone, on any machine.
  std::vector<WordCounts> drain(size_t partitions);
  // Empties several distinct counters. All their words must lie in the partitions `into`.
  static std::vector<GroupedCounts> drain_all(std::span<Counter* const> counters, Partitions into);

  size_t bytes() const { return tiny_.bytes() + wide_.bytes() + kept_bytes_; }

 private:
  template <class WeightOf>
  void add_batch(const WordBatch& batch, const uint8_t* readable_end, WeightOf weight_of);
  template <class WeightOf>
  void add_wide(const WordBatch& batch, std::span<const uint16_t> rows, WeightOf weight_of);
  const uint8_t* keep(std::string_view word);

  Slots<TinySlot> tiny_;
  Slots<WideSlot> wide_;
  std::vector<Pages<uint8_t>> kept_;  // the words that are too long for a slot
  size_t kept_bytes_ = 0, room_ = 0;
};

}  // namespace isotok

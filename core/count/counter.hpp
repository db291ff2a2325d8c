// Counts words in an open-addressing table.
#pragma once

#include <span>
#include <vector>

#include "pages.hpp"
#include "scan/scanner.hpp"
#include "strings.hpp"

namespace isotok {

struct WordCounts {
  OwnedStrings words;
  std::vector<uint64_t> counts;
};

// A count that would pass 2^64 - 1 throws std::overflow_error.
class Counter {
 public:
  Counter();

  // Empty `weights` or `counts` mean one each. A weight of zero skips its row.
  void count(const Scanner& scanner, Strings texts, std::span<const uint64_t> weights);
  void add(Strings words, std::span<const uint64_t> counts, uint64_t factor);

  // Empties the counter. A word's partition depends on its bytes alone, on any machine.
  std::vector<WordCounts> drain(size_t partitions);

  size_t size() const { return size_; }
  size_t bytes() const { return slots_.bytes() + spelled_bytes_; }

 private:
  // A word of up to 15 bytes is its own key, with its length in the top byte. A longer one has
  // its hash in `low`, and in `high` the address of its length and bytes, under a top byte of 255.
  struct Key {
    uint64_t low, high;
  };
  struct Slot {
    Key key;
    uint64_t count;  // zero in an empty slot
  };

  template <class WeightOf>
  void add_batch(const WordBatch& batch, const uint8_t* readable_end, WeightOf weight_of);
  void add_short(Key key, Slot* slot, uint64_t weight);
  void add_long(std::string_view word, uint64_t hash, uint64_t weight);
  const uint8_t* keep(std::string_view word);
  void grow();

  static Key short_key(const uint8_t* word, size_t length, const uint8_t* readable_end);
  static uint64_t hash_of(const Key& key);
  static std::string_view word_of(const Key& key);

  Pages<Slot> slots_;
  int shift_;
  size_t size_ = 0;
  std::vector<Pages<uint8_t>> spellings_;
  size_t spelled_bytes_ = 0, room_ = 0;
};

}  // namespace isotok

// What every scanner offers: the words of a text, a few hundred at a time.
#pragma once

#include <cstddef>
#include <cstdint>

namespace isotok {

// Word i is [begins[i], ends[i]), and is never empty.
struct WordBatch {
  static constexpr size_t kTarget = 512;
  // A vector scanner finishes the 64 bytes it is in, and writes a little past its last word.
  static constexpr size_t kRoom = kTarget + 128;

  const uint8_t* begins[kRoom];
  // Scanners that drop no text point this at begins + 1, and so write each boundary once.
  const uint8_t* const* ends = own_ends;
  const uint8_t* own_ends[kRoom];
  size_t size = 0;
};

// Immutable, so threads may share one.
class Scanner {
 public:
  virtual ~Scanner() = default;

  // Fills the batch with the first words of [begin, end), and returns where to go on from.
  virtual const uint8_t* scan(const uint8_t* begin, const uint8_t* end, WordBatch& batch) const = 0;

  template <class Visit>
  void for_each_word(const uint8_t* begin, const uint8_t* end, Visit&& visit) const {
    WordBatch batch;
    while (begin < end) {
      begin = scan(begin, end, batch);
      for (size_t i = 0; i < batch.size; ++i) visit(batch.begins[i], batch.ends[i]);
    }
  }
};

}  // namespace isotok

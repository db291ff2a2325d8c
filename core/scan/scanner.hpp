// The interface of every scanner: it finds the words of a text, a few hundred at a time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>

#include "strings.hpp"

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

// How far the scan of a column has come. No word spans two rows.
struct Place {
  explicit Place(Strings column) : texts(column), at(column.begin(0)) {}

  // Steps over finished rows, and tells whether any text is left.
  bool more() {
    while (row < texts.size && at >= texts.end(row)) ++row;
    return row < texts.size;
  }
  const uint8_t* row_end() const { return texts.end(row); }
  const uint8_t* column_end() const { return texts.begin(texts.size); }

  Strings texts;
  size_t row = 0;
  const uint8_t* at;
};

// What a scanner has learnt about the text beyond its last batch.
struct ReadAhead {
  virtual ~ReadAhead() = default;
};

// One scanner's way through one column.
struct Cursor : Place {
  explicit Cursor(Strings column) : Place(column) {}

  std::unique_ptr<ReadAhead> read_ahead;
};

// Immutable, so threads may share one.
class Scanner {
 public:
  virtual ~Scanner() = default;

  // Fills the batch with the next words, and moves the cursor past them.
  virtual void scan(Cursor& cursor, WordBatch& batch) const = 0;

  // "avx2" or "neon" for a vector scanner. Tests ask, since all scanners give the same words.
  virtual std::string_view instruction_set() const { return "portable"; }

  template <class Visit>
  void for_each_word(const uint8_t* begin, const uint8_t* end, Visit&& visit) const {
    const int64_t offsets[] = {0, end - begin};
    WordBatch batch;
    for (Cursor cursor({offsets, begin, 1}); cursor.more();) {
      scan(cursor, batch);
      for (size_t i = 0; i < batch.size; ++i) visit(batch.begins[i], batch.ends[i]);
    }
  }
};

}  // namespace isotok

// A table of words and their counts, and how rows are written into one.
#pragma once

#include <algorithm>
#include <cstring>
#include <span>

#include "pages.hpp"
#include "strings.hpp"

namespace isotok {

// A view of a word table whose memory belongs to the caller.
struct CountedWords {
  Strings words;
  std::span<const uint64_t> counts;
};

struct WordCounts {
  WordCounts(size_t rows, size_t bytes) : offsets(rows + 1), data(bytes), counts(rows) {}

  CountedWords view() const { return {{offsets.begin(), data.begin(), counts.size()}, counts}; }

  Pages<int64_t> offsets;
  Pages<uint8_t> data;
  Pages<uint64_t> counts;
};

// Writes rows from `row` on, with their words in bytes `start` to `stop` of the table's data.
class WordWriter {
 public:
  // Copying this many bytes whatever the word's length saves a mispredicted branch.
  static constexpr ptrdiff_t kUsualCopy = 32;

  WordWriter(WordCounts& table, size_t row, size_t start, size_t stop)
      : end_offset_(table.offsets.begin() + row + 1),
        count_(table.counts.begin() + row),
        data_(table.data.begin()),
        at_(start),
        stop_(stop) {}
  explicit WordWriter(WordCounts& table) : WordWriter(table, 0, 0, table.data.size()) {}

  // A place to build the next word: its final place if 16 bytes fit there, or else `spare`.
  char* room(char* spare) const {
    return stop_ - at_ >= 16 ? reinterpret_cast<char*>(data_ + at_) : spare;
  }

  // Appends a row. `readable` is the number of bytes that may be read from the word's start.
  void put(std::string_view word, ptrdiff_t readable, uint64_t count) {
    const ptrdiff_t length = word.size();
    if (reinterpret_cast<const uint8_t*>(word.data()) == data_ + at_) {
      // The word was built in place, through room().
    } else if (length <= kUsualCopy && std::min(readable, stop_ - at_) >= kUsualCopy) [[likely]] {
      std::memcpy(data_ + at_, word.data(), kUsualCopy);
    } else if (length) {
      std::memcpy(data_ + at_, word.data(), length);
    }
    *end_offset_++ = at_ += length;
    *count_++ = count;
  }

  void put(Strings words, size_t row, uint64_t count) {
    put(words[row], words.offsets[words.size] - words.offsets[row], count);
  }

  // Fetches the memory of later rows. The processor cannot do so for thousands of writers at once.
  [[gnu::always_inline]] void prefetch() const {
    const auto past = [](const void* place, uintptr_t bytes) {
      return reinterpret_cast<void*>(reinterpret_cast<uintptr_t>(place) + bytes);
    };
    __builtin_prefetch(past(end_offset_, 16), 1);
    __builtin_prefetch(past(count_, 16), 1);
    __builtin_prefetch(past(data_ + at_, 2 * kUsualCopy), 1);
  }

 private:
  int64_t* end_offset_;
  uint64_t* count_;
  uint8_t* data_;
  ptrdiff_t at_, stop_;
};

}  // namespace isotok

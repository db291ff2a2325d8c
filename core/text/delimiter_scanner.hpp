// A scanner for splits that depend only on which of two neighbouring characters are delimiters.
#pragma once

#include <array>

#include "scan/scanner.hpp"
#include "text/character_set.hpp"

namespace isotok::text {

class DelimiterScanner final : public Scanner {
 public:
  // A word ends between a and b if breaks[2 * (a is a delimiter) + (b is one)].
  DelimiterScanner(Ranges delimiters, std::array<bool, 4> breaks, bool drops_delimiters)
      : delimiters_(kCodePoints), breaks_(breaks), drops_delimiters_(drops_delimiters) {
    paint(delimiters_, delimiters, 1);
  }

  void scan(Cursor& cursor, WordBatch& batch) const override {
    batch.ends = batch.own_ends;
    batch.size = 0;
    while (batch.size < WordBatch::kTarget && cursor.more()) {
      cursor.at = scan_row(cursor.at, cursor.row_end(), batch);
    }
  }

 private:
  // To avoid a branch, every character writes a word's end, and only a break keeps it.
  const uint8_t* scan_row(const uint8_t* at, const uint8_t* end, WordBatch& batch) const {
    const uint8_t* const delimiters = delimiters_.data();
    const auto next_is_delimiter = [&] {
      const Character character = read_character(at, end);
      at += character.length;
      return delimiters[character.code];
    };

    const uint8_t* word = at;
    size_t size = batch.size;
    for (size_t before = next_is_delimiter(); size < WordBatch::kTarget && word < end;) {
      const uint8_t* const here = at;
      const size_t after = at < end ? next_is_delimiter() : 0;
      const bool is_break = breaks_[2 * before + after] | (here == end);
      batch.begins[size] = word;
      batch.own_ends[size] = here;
      size += is_break & !(before & drops_delimiters_);
      word = is_break ? here : word;
      before = after;
    }
    batch.size = size;
    return word;
  }

  std::vector<uint8_t> delimiters_;
  std::array<bool, 4> breaks_;
  bool drops_delimiters_;
};

}  // namespace isotok::text

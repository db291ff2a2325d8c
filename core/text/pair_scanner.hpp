// A scanner for splits that depend only on the classes of two neighbouring characters.
#pragma once

#include <algorithm>
#include <span>
#include <stdexcept>
#include <vector>

#include "scan/scanner.hpp"
#include "utf8.hpp"

namespace isotok::text {

class PairScanner final : public Scanner {
 public:
  // A word ends between classes a and b if breaks[a * dropped.size() + b]. Words that end with a
  // dropped class are left out.
  PairScanner(std::span<const uint16_t> classes, std::span<const bool> breaks,
              std::span<const bool> dropped)
      : classes_(classes.begin(), classes.end()),
        breaks_(breaks.begin(), breaks.end()),
        dropped_(dropped.begin(), dropped.end()) {
    uint16_t highest = 0;
    for (const uint16_t kind : classes) highest = std::max(highest, kind);
    if (classes.size() != kCodePoints || highest >= dropped.size() ||
        breaks.size() != dropped.size() * dropped.size()) {
      throw std::invalid_argument("the tables do not fit each other");
    }
  }

  void scan(Cursor& cursor, WordBatch& batch) const override {
    batch.ends = batch.own_ends;
    batch.size = 0;
    while (batch.size < WordBatch::kTarget && cursor.more()) {
      cursor.at = scan_row(cursor.at, cursor.row_end(), batch);
    }
  }

 private:
  // Each character writes a word's end, which only a break keeps: so no branch hangs on it.
  const uint8_t* scan_row(const uint8_t* at, const uint8_t* end, WordBatch& batch) const {
    const uint16_t* const classes = classes_.data();
    const uint8_t* const breaks = breaks_.data();
    const uint8_t* const dropped = dropped_.data();
    const size_t width = dropped_.size();
    const auto next_class = [&] {
      const Character character = read_character(at, end);
      at += character.length;
      return classes[character.code];
    };

    const uint8_t* word = at;
    size_t size = batch.size;
    size_t before = next_class();
    while (size < WordBatch::kTarget && word < end) {
      const uint8_t* const here = at;
      const size_t after = at < end ? next_class() : before;
      const bool is_break = breaks[before * width + after] | (here == end);
      batch.begins[size] = word;
      batch.own_ends[size] = here;
      size += is_break & !dropped[before];
      word = is_break ? here : word;
      before = after;
    }
    batch.size = size;
    return word;
  }

  std::vector<uint16_t> classes_;
  std::vector<uint8_t> breaks_;
  std::vector<uint8_t> dropped_;
};

}  // namespace isotok::text

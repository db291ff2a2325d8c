// A scanner for any processor: one rule, one word at a time.
#pragma once

#include <type_traits>

#include "scan/rules.hpp"
#include "scan/scanner.hpp"

namespace isotok {

template <class Rule>
class PortableScanner : public Scanner {
 public:
  PortableScanner(std::span<const uint8_t> classes, Rule rule) : classes_(classes), rule_(rule) {}

  void scan(Cursor& cursor, WordBatch& batch) const override {
    size_t size = 0;
    while (size < WordBatch::kTarget && cursor.more()) {
      cursor.at = take_word(cursor.at, cursor.row_end(), batch, size);
    }
    finish(cursor, batch, size);
  }

 protected:
  static constexpr bool kDropsSpaces = std::is_same_v<Rule, RunRule>;

  Bytes take_word(Bytes at, Bytes end, WordBatch& batch, size_t& size) const {
    if constexpr (kDropsSpaces) {
      at = classes_.skip(at, end, kSpace);
      if (at == end) return end;
    }
    const Bytes stop = rule_.word_end(classes_, at, end);
    if constexpr (kDropsSpaces) batch.own_ends[size] = stop;
    batch.begins[size++] = at;
    return stop;
  }

  static void finish(const Place& cursor, WordBatch& batch, size_t size) {
    batch.size = size;
    batch.begins[size] = cursor.at;
    batch.ends = kDropsSpaces ? batch.own_ends : batch.begins + 1;
  }

  Classes classes_;
  Rule rule_;
};

}  // namespace isotok

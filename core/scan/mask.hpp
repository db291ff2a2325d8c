// The types that avx2.hpp and neon.hpp have in common.
#pragma once

#include <array>
#include <cstdint>

namespace isotok {

// Bit i stands for byte i of 64.
using Mask = uint64_t;

// A set of ASCII characters, laid out for a byte shuffle: a character's low nibble picks a row, and
// its high nibble a bit of that row.
struct AsciiSet {
  void add(uint8_t ascii) { rows[ascii & 15] |= 1 << (ascii >> 4); }

  std::array<uint8_t, 16> rows{};
};

}  // namespace isotok

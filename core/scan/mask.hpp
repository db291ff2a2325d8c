// Bit masks over 64 bytes of text, and the arithmetic on them that needs no vector instruction.
#pragma once

#include <bit>
#include <cstdint>

namespace isotok {

// Bit i stands for byte i of 64. So `mask << 1` marks the bytes that follow those of `mask`.
using Mask = uint64_t;

// All bits below the lowest one that is set.
inline Mask before_first(Mask mask) { return (mask - 1) & ~mask; }

inline Mask run_starts(Mask mask) { return mask & ~(mask << 1); }

// A run is a sequence of set bits in `runs`, and a seed is a set bit in `seeds`. This moves each
// seed past the run that it starts, as a carry does. Other seeds stay where they are.
inline Mask past_runs(Mask runs, Mask seeds) { return (runs + seeds) & ~runs; }

// The rest of each run, from its first seed on.
inline Mask runs_from(Mask runs, Mask seeds) {
  seeds &= runs;
  return (((runs + seeds) ^ runs) | seeds) & runs;
}

// The seeds, each at the start of a run, whose runs are followed by a bit of `next`.
// No carry runs backwards, so this takes a loop, and is for cases that are rare.
inline Mask runs_before(Mask runs, Mask seeds, Mask next) {
  Mask found = 0;
  for (Mask left = past_runs(runs, seeds) & next; left; left &= left - 1) {
    found |= std::bit_floor(seeds & before_first(left));
  }
  return found;
}

// A set of ASCII characters, laid out for a byte shuffle: a character's low nibble picks a row, and
// its high nibble a bit of that row.
struct AsciiSet {
  void add(uint8_t ascii) { rows[ascii & 15] |= 1 << (ascii >> 4); }
  AsciiSet operator|(const AsciiSet& other) const { return {rows | other.rows}; }

  uint8_t rows __attribute__((vector_size(16))) = {};
};

}  // namespace isotok

// A hash of counted words that does not depend on their order, and that adds up over parts.
// Stored run records hold its values, so it must never change.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <span>

#include "strings.hpp"

namespace isotok {

// One step of SplitMix64, which maps no two numbers to the same one.
inline uint64_t split_mix(uint64_t x) {
  x += 0x9E3779B97F4A7C15;
  x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9;
  x = (x ^ x >> 27) * 0x94D049BB133111EB;
  return x ^ x >> 31;
}

// The sum of each word's hash times its count, modulo 2^128.
inline unsigned __int128 sum_of_hashes(Strings words, std::span<const uint64_t> counts) {
  const uint8_t* const last = words.data + words.offsets[words.size];
  unsigned __int128 sum = 0;
  for (size_t row = 0; row < words.size; ++row) {
    uint64_t hash = split_mix(words.length(row));
    const uint8_t* at = words.begin(row);
    for (size_t left = words.length(row); left > 0;) {
      const size_t taken = std::min<size_t>(left, 8);
      uint64_t eight = 0;
      if (last - at >= 8) {  // A copy of fixed size is a single load.
        std::memcpy(&eight, at, 8);
      } else {
        std::memcpy(&eight, at, taken);
      }
      hash = split_mix(hash ^ (eight & ~uint64_t{0} >> (64 - 8 * taken)));
      at += taken;
      left -= taken;
    }
    sum += static_cast<unsigned __int128>(hash) * counts[row];
  }
  return sum;
}

}  // namespace isotok

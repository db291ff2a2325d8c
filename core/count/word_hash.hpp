// The hash that decides which words a sample keeps, and that run.json sums over all words. Results
// depend on this hash, so it can never change. It is independent of the hashes that place words in
// slots and partitions.
#pragma once

#include "count/keys.hpp"
#include "count/word_counts.hpp"

namespace isotok {

// One step of SplitMix64, which maps no two numbers to the same one.
inline uint64_t split_mix(uint64_t state) {
  state += 0x9E3779B97F4A7C15;
  state = (state ^ state >> 30) * 0xBF58476D1CE4E5B9;
  state = (state ^ state >> 27) * 0x94D049BB133111EB;
  return state ^ state >> 31;
}

// Hashes the word's length, then its bytes as little-endian 64-bit numbers, padded with zeros.
inline uint64_t word_hash(Strings words, size_t row) {
  const uint8_t* const word = words.begin(row);
  const size_t length = words.length(row), readable = words.begin(words.size) - word;
  uint64_t hash = split_mix(length);
  // A loop would mispredict its end for most words.
  if (length - 1 < 16 && readable >= 16) [[likely]] {
    const size_t first = std::min<size_t>(length, 8);
    const uint64_t one = split_mix(hash ^ __builtin_bswap64(leading_bytes(word, first, 8)));
    const uint64_t two =
        split_mix(one ^ __builtin_bswap64(leading_bytes(word + 8, length - first, 8)));
    return one ^ ((one ^ two) & -uint64_t{length > 8});
  }
  for (size_t at = 0; at < length; at += 8) {
    const uint64_t eight =
        leading_bytes(word + at, std::min<size_t>(length - at, 8), readable - at);
    hash = split_mix(hash ^ __builtin_bswap64(eight));
  }
  return hash;
}

// The sum of each word's hash times its count, modulo 2^128. It adds up over parts of a table.
// The bindings are compiled for size, so the hash is inlined only on request.
[[gnu::flatten]] inline unsigned __int128 sum_of_hashes(CountedWords table) {
  unsigned __int128 sum = 0;
  for (size_t row = 0; row < table.words.size; ++row) {
    sum += static_cast<unsigned __int128>(word_hash(table.words, row)) * table.counts[row];
  }
  return sum;
}

// The lowest sampling threshold that drops a word: count / u rounded up, where u = hash / 2^64.
inline uint64_t priority(uint64_t hash, uint64_t count) {
  if (count >= hash) return UINT64_MAX;
  return static_cast<uint64_t>(((static_cast<unsigned __int128>(count) << 64) + hash - 1) / hash);
}

}  // namespace isotok

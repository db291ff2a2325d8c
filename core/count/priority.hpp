// The hash that decides which words a sample keeps. It shapes results, so it can never change, and
// it shares nothing with the hashes that place words in slots and partitions.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace isotok {

// One step of SplitMix64.
inline uint64_t scramble(uint64_t state) {
  state += 0x9E3779B97F4A7C15;
  state = (state ^ state >> 30) * 0xBF58476D1CE4E5B9;
  state = (state ^ state >> 27) * 0x94D049BB133111EB;
  return state ^ state >> 31;
}

// Takes in the length, then the bytes as little-endian numbers of eight, padded with zeros.
inline uint64_t sampling_hash(std::string_view word) {
  uint64_t hash = scramble(word.size());
  for (size_t at = 0; at < word.size(); at += 8) {
    uint64_t eight = 0;
    std::memcpy(&eight, word.data() + at, std::min<size_t>(word.size() - at, 8));
    hash = scramble(hash ^ eight);
  }
  return hash;
}

// The least threshold that drops a word: count / u rounded up, where u = hash / 2^64.
inline uint64_t priority(uint64_t hash, uint64_t count) {
  if (count >= hash) return UINT64_MAX;
  return static_cast<uint64_t>(((static_cast<unsigned __int128>(count) << 64) + hash - 1) / hash);
}

}  // namespace isotok

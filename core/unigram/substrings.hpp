// Finding the frequent substrings of a word table, by sorting its suffixes to a limited depth.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "strings.hpp"

namespace isotok::unigram {

// Ends each word, and stands for each character outside the alphabet. No piece holds it.
inline constexpr uint32_t kBreak = 0;

struct Text {
  std::vector<uint32_t> symbols;
  std::vector<int64_t> starts;  // of each word, and one past the last
};

// `symbol_of` is indexed by byte or by code point.
Text to_symbols(Strings words, std::span<const uint32_t> symbol_of, bool byte_level);

struct Suffixes {
  std::vector<uint32_t> positions;
  std::vector<int64_t> bounds;  // symbol s starts those in [bounds[s], bounds[s + 1])
};

// Orders all positions by their first symbol.
Suffixes group_suffixes(std::span<const uint32_t> symbols, size_t symbol_count);

// The weight of the word at each position, as a step function.
struct Weights {
  std::span<const int64_t> starts;
  std::span<const int64_t> values;
};

struct Search {
  uint32_t symbol_count;
  uint32_t max_length;
  int64_t min_count;
  int64_t min_coverage;  // count times length
  size_t limit;          // only so many, of the highest coverage, are sure to be listed
  size_t buffer_size;    // how many suffixes are sorted at once
};

// Substring i occurs at positions[first[i]] to positions[last[i] - 1].
struct Substrings {
  std::vector<uint32_t> first, last, length;
  std::vector<int64_t> count;
};

// Sorts the groups between `bounds` in place, and lists their substrings of two symbols or more in
// symbol order. A substring that is always followed by the same symbol is left out, in favour of
// the longer substring.
Substrings find_substrings(std::span<const uint32_t> symbols, std::span<uint32_t> positions,
                           std::span<const int64_t> bounds, Weights weights, Search search);

// Overwrites each symbol with the longest piece that starts there, and returns the longest proper
// prefix of each piece. Piece s is symbol s; the substrings, in symbol order, follow the symbols.
std::vector<uint32_t> mark_longest(std::span<uint32_t> symbols, std::span<const uint32_t> positions,
                                   uint32_t symbol_count, std::span<const uint32_t> first,
                                   std::span<const uint32_t> last);

}  // namespace isotok::unigram

// What the parts of the fuzzer share.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <random>
#include <string>
#include <vector>

#include "count/word_counts.hpp"

namespace isotok {

using Words = std::vector<std::string>;

inline uint64_t seed;
inline std::mt19937_64 dice;

inline size_t below(size_t limit) { return dice() % limit; }

inline void expect(bool holds, const char* what) {
  if (holds) return;
  std::fprintf(stderr, "seed %llu: %s\n", static_cast<unsigned long long>(seed), what);
  std::exit(1);
}

// In reading.cpp.
void check_reading(const OwnedStrings& texts, bool valid);
void check_json();

// In merging.cpp.
void check_merging(const WordCounts& table);
void check_early_merges(const WordCounts& table);
WordCounts crowded_table();

}  // namespace isotok

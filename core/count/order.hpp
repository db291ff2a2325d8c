// The canonical order of a word table: count descending, then bytes ascending.
#pragma once

#include "count/counter.hpp"

namespace isotok {

struct CountedWords {
  Strings words;
  std::span<const uint64_t> counts;
};

std::vector<int64_t> canonical_order(CountedWords table);

// Interleaves tables that are each in canonical order.
WordCounts merge_canonical(std::span<const CountedWords> tables);

}  // namespace isotok

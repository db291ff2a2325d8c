// The orders of a word table. The canonical order is count descending, then bytes ascending.
#pragma once

#include "count/word_counts.hpp"

namespace isotok {

WordCounts sort_canonical(CountedWords table);

// Interleaves tables that are each in canonical order, and share no word.
WordCounts merge_canonical(std::span<const CountedWords> tables, size_t threads);

// Joins tables that share no word, by count descending. This is far cheaper than the canonical
// order. Words of equal count are in an order that depends on `tables`, but not on `threads`.
WordCounts group_by_count(std::span<const CountedWords> tables, size_t threads);

}  // namespace isotok

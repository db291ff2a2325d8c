// The canonical order of a word table: count descending, then bytes ascending.
#pragma once

#include "count/word_counts.hpp"

namespace isotok {

WordCounts sort_canonical(CountedWords table);

// Interleaves tables that are each in canonical order, and share no word.
WordCounts merge_canonical(std::span<const CountedWords> tables, size_t threads);

}  // namespace isotok

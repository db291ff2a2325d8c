// Loops that take several items at a time.
#pragma once

#include <cstddef>
#include <utility>

namespace isotok {

// Where speculative store bypass is off, as on many cloud machines, a load waits for the address of
// every earlier store. A loop that stores where it has just looked up then runs one item at a time.
// It is several times faster to do the loads of a few items first, and then their stores.
//
// Calls visit(first, indices) over [begin, end), with indices 0 to kGroup - 1, or 0 alone at the
// end.
template <size_t kGroup, class Visit>
[[gnu::always_inline]] inline void in_groups(size_t begin, size_t end, Visit visit) {
  for (; begin + kGroup <= end; begin += kGroup) visit(begin, std::make_index_sequence<kGroup>());
  for (; begin < end; ++begin) visit(begin, std::index_sequence<0>());
}

}  // namespace isotok

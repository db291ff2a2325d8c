// Loops that take several items at a time.
#pragma once

#include <cstddef>
#include <utility>

namespace isotok {

// Many cloud machines turn speculative store bypass off, as a defence against Spectre. A load then
// waits for the address of every earlier store, so a loop that stores to an address that it has
// just looked up runs one item at a time. It is several times faster to do the loads of a few items
// first, and then their stores.
//
// Calls visit(first, indices) over [begin, end). The indices are 0 to kGroup - 1 for a full group,
// and only 0 for each item that is left over.
template <size_t kGroup, class Visit>
[[gnu::always_inline]] inline void in_groups(size_t begin, size_t end, Visit visit) {
  for (; begin + kGroup <= end; begin += kGroup) visit(begin, std::make_index_sequence<kGroup>());
  for (; begin < end; ++begin) visit(begin, std::index_sequence<0>());
}

}  // namespace isotok

// A merger for small merges. It holds the words itself, works on one thread, and has no map of
// pairs.
#pragma once

#include "merge/merger.hpp"
#include "merge/symbols.hpp"

namespace isotok {

// The most symbols that a recounting merger takes. Its lists are found by 32-bit offsets.
constexpr size_t kMostToRecount = UINT32_MAX / 3;

// A merge of a few positions costs less than telling each neighbouring pair what it lost. So a pair
// keeps its last known count, which is an upper bound, and is counted again from its positions when
// that bound comes first. Only the pair that was popped last can be merged.
//
// Each token of `words` must take one slot. `order` must outlive the merger.
std::unique_ptr<Merger> make_recounting_merger(Symbols<uint32_t> words, const TieOrder& order);

}  // namespace isotok

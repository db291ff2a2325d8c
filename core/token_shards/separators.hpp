// Puts a separator between encoded documents, and narrows their ids, in one pass.
#pragma once

#include <cstdint>
#include <span>

namespace isotok {

// Copies `ids` to `out`, with the separator at each of the ascending offsets in `starts`. `out`
// must have exactly the room for that. `Id` is uint16_t or uint32_t.
template <class Id>
void insert_separators(std::span<const uint32_t> ids, std::span<const int64_t> starts,
                       std::span<const uint32_t> separator, std::span<Id> out);

}  // namespace isotok

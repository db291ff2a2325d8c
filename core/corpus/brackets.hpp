// A look at what stands outside the quoted strings of a text.
#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

namespace isotok {

struct Skeleton {
  // The text with each "string" cut down to one quote. A backslash escapes the next byte.
  std::vector<uint8_t> bytes;
  // The most [ and { that are open at once.
  int64_t depth = 0;
};

Skeleton skeleton_of(std::span<const uint8_t> text);

// Where the longest string starts and stops, its quotes included. One that is never closed does not
// count, and with none both are zero.
std::pair<size_t, size_t> longest_string(std::span<const uint8_t> text);

}  // namespace isotok

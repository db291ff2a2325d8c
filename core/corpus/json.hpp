// The loops that let the JSON Lines reader use faster parsers than Python's.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

namespace isotok {

// The structure of JSON text, without the content of its strings.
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

// Decodes the content of a JSON string into `out`, which has room for as many bytes, and
// gives its length. Gives nothing for a control character, a bad escape or half a surrogate pair.
std::optional<size_t> unescape(std::span<const uint8_t> content, uint8_t* out);

}  // namespace isotok

// The backslash escapes of JSON.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

namespace isotok {

// Writes what stands between a string's quotes to `out`, which has room for as many bytes, and
// gives its length. Gives nothing for a control character, a bad escape or half a surrogate pair.
std::optional<size_t> unescape(std::span<const uint8_t> content, uint8_t* out);

}  // namespace isotok

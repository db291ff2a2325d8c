// Finding the bytes that are not UTF-8.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "strings.hpp"

namespace isotok {

// Where each ill-formed sequence starts: one entry for each U+FFFD that a decoder would write.
std::vector<int64_t> find_bad_bytes(std::span<const uint8_t> text);

// The rows that are not UTF-8 when taken alone.
std::vector<int64_t> find_bad_rows(Strings rows);

}  // namespace isotok

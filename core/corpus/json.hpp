// Takes one field from each line of JSON Lines, many times faster than Python's parser.
#pragma once

#include <cstdint>
#include <vector>

#include "strings.hpp"

namespace isotok {

struct JsonStrings {
  std::vector<int64_t> offsets{0};
  std::vector<int64_t> rows;  // the line of each string
};

// Writes the strings that the keys of `path` lead to, through any arrays, end to end in `room`,
// which must be as large as the lines. With `literals`, true, false and whole numbers from 0 count
// too, as they are written. Without `vector`, only portable code runs.
//
// A line gives all its strings or none. It gives none unless it is one object in strict JSON, at
// most `nesting` levels deep, in which the path leads to nothing but such values.
JsonStrings json_strings(Strings lines, Strings path, int nesting, bool literals, uint8_t* room,
                         bool vector);

}  // namespace isotok

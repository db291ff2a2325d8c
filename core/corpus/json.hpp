// Takes one field from each line of JSON Lines, many times faster than Python's parser.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "strings.hpp"

namespace isotok {

// The strings that the keys of `path` lead to, through any arrays, and the line of each. With
// `literals`, true, false and whole numbers from 0 count too, as they are written.
//
// A line gives all its strings or none. It gives none unless it is one object in strict JSON, at
// most `nesting` levels deep, in which the path leads to nothing but such values.
std::pair<OwnedStrings, std::vector<int64_t>> json_strings(Strings lines, Strings path, int nesting,
                                                           bool literals);

}  // namespace isotok

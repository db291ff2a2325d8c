// Creates the scanner for a rule: the vector one if possible, or else the portable one.
#pragma once

#include <memory>
#include <span>

#include "scan/scanner.hpp"

namespace isotok {

// `digits` is the longest group, 1 or 3, for the rules that leave it open.
std::unique_ptr<Scanner> make_scanner(std::string_view rule, std::span<const uint8_t> classes,
                                      size_t digits, bool vector);

}  // namespace isotok

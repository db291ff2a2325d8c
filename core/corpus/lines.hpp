// Cutting text at line ends.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "strings.hpp"

namespace isotok {

size_t count_line_feeds(std::span<const uint8_t> text);

// The offset just after the last line feed, or 0.
size_t end_of_lines(std::span<const uint8_t> text);

// Offsets that cut the text into lines, terminators included. The last line may lack one.
std::vector<int64_t> line_offsets(std::span<const uint8_t> text);

// Every line, without its LF or CRLF. Empty ones are left out.
OwnedStrings split_lines(std::span<const uint8_t> text);

// The runs of lines that hold more than spaces and tabs, each joined by LF.
OwnedStrings split_paragraphs(std::span<const uint8_t> text);

// The texts with each CRLF, and each CR that stands alone, turned into LF.
OwnedStrings unify_newlines(Strings texts);

}  // namespace isotok

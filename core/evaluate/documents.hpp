// What `eval` counts and checks in each document.
#pragma once

#include <span>

#include "strings.hpp"

namespace isotok::evaluate {

// Three numbers for each document: its characters, its words between ASCII spaces, and its line
// ends. A line end is the place between a word and a CR or LF.
std::vector<int64_t> count_in_text(Strings documents);

// The rows of the documents that decoding would not give back. A document decodes to its entry in
// `starts`, followed by the bytes of all its ids but the first. Row i has the ids [first[i],
// first[i + 1]). A row with no ids always differs.
std::vector<int64_t> rows_that_differ(Strings documents, Strings starts, Strings bytes_of_ids,
                                      std::span<const uint32_t> ids,
                                      std::span<const int64_t> first);

// For each document, the sum of `values[id]` over its ids.
std::vector<int64_t> sum_by_document(std::span<const int64_t> values, std::span<const uint32_t> ids,
                                     std::span<const int64_t> first);

}  // namespace isotok::evaluate

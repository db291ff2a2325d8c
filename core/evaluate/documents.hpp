// What `eval` counts and checks in each document.
#pragma once

#include <span>

#include "strings.hpp"

namespace isotok::evaluate {

// Two numbers for each document: its characters, and its words between ASCII spaces.
std::vector<int64_t> count_characters_and_words(Strings documents);

// The rows of the documents that decoding would not give back. A document decodes to its entry in
// `starts`, followed by the bytes of all its ids but the first. Row i has the ids [first[i],
// first[i + 1]). A row with no ids always differs.
std::vector<int64_t> rows_that_differ(Strings documents, Strings starts, Strings bytes_of_ids,
                                      std::span<const uint32_t> ids,
                                      std::span<const int64_t> first);

}  // namespace isotok::evaluate

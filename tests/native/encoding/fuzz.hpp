// What the fuzzers of core/text, core/encode and core/unigram share.
#pragma once

#include <random>
#include <string>
#include <vector>

#include "strings.hpp"

namespace isotok::fuzz {

using Words = std::vector<std::string>;

size_t below(size_t limit);
void expect(bool holds, const char* what);

// Valid UTF-8, of up to `most` runs of the given characters.
std::string random_text(const Words& alphabet, size_t most);
// The buffer has exactly the size of the texts, so that reading one byte too far is caught.
OwnedStrings column_of(const Words& texts);
Words characters_of(std::string_view text);

void check_text();
void check_encoding();
void check_unigram();

}  // namespace isotok::fuzz

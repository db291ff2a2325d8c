// A check of the two long tables of a BPE model, in the layout of `tokenizer_json` in Python.
#pragma once

#include <string_view>

namespace isotok {

// Whether the rows are well-formed JSON, each id fits 32 bits, and the vocabulary has both tokens
// of each merge and their join. Any other layout gives false. The text must be valid UTF-8.
bool are_sound_bpe_tables(std::string_view vocab, std::string_view merges,
                          std::string_view row_break);

}  // namespace isotok

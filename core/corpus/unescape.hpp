// Decoding the content of a JSON string.
#pragma once

#include <cstdint>

namespace isotok {

struct Unescaped {
  const uint8_t* in;  // just after the closing quote, or null if the string is not valid
  uint8_t* out;       // the end of its text
};

// Decodes from just after an opening quote. Half a surrogate pair is not valid. Up to `end - in`
// bytes at `out` may be overwritten. With `vector`, AVX2 is used if the processor has it.
Unescaped unescape(const uint8_t* in, const uint8_t* end, uint8_t* out, bool vector);

}  // namespace isotok

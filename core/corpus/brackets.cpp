#include "corpus/brackets.hpp"

#include <algorithm>
#include <cstring>

namespace isotok {
namespace {

// Just past the quote that closes the string whose content starts at `content`.
const uint8_t* end_of_string(const uint8_t* content, const uint8_t* end) {
  for (const uint8_t* at = content; at < end; ++at) {
    at = static_cast<const uint8_t*>(std::memchr(at, '"', end - at));
    if (!at) break;
    const uint8_t* escapes = at;
    while (escapes > content && escapes[-1] == '\\') --escapes;
    if ((at - escapes) % 2 == 0) return at + 1;
  }
  return end;
}

}  // namespace

Skeleton skeleton_of(std::span<const uint8_t> text) {
  Skeleton skeleton;
  int64_t open = 0;
  const uint8_t* const end = text.data() + text.size();
  for (const uint8_t* at = text.data(); at < end;) {
    const uint8_t byte = *at++;
    skeleton.bytes.push_back(byte);
    if (byte == '"') at = end_of_string(at, end);
    if (byte == '[' || byte == '{') skeleton.depth = std::max(skeleton.depth, ++open);
    if (byte == ']' || byte == '}') --open;
  }
  return skeleton;
}

}  // namespace isotok

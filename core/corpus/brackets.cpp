#include "corpus/brackets.hpp"

#include <algorithm>
#include <cstring>

namespace isotok {
namespace {

// Just past the quote that closes the string whose content starts at `content`, or null.
const uint8_t* end_of_string(const uint8_t* content, const uint8_t* end) {
  for (const uint8_t* at = content; at < end; ++at) {
    at = static_cast<const uint8_t*>(std::memchr(at, '"', end - at));
    if (!at) break;
    const uint8_t* escapes = at;
    while (escapes > content && escapes[-1] == '\\') --escapes;
    if ((at - escapes) % 2 == 0) return at + 1;
  }
  return nullptr;
}

}  // namespace

Skeleton skeleton_of(std::span<const uint8_t> text) {
  Skeleton skeleton;
  int64_t open = 0;
  const uint8_t* const end = text.data() + text.size();
  for (const uint8_t* at = text.data(); at < end;) {
    const uint8_t byte = *at++;
    skeleton.bytes.push_back(byte);
    if (byte == '"' && !(at = end_of_string(at, end))) break;
    if (byte == '[' || byte == '{') skeleton.depth = std::max(skeleton.depth, ++open);
    if (byte == ']' || byte == '}') --open;
  }
  return skeleton;
}

std::pair<size_t, size_t> longest_string(std::span<const uint8_t> text) {
  std::pair<size_t, size_t> longest;
  const uint8_t *const begin = text.data(), *const end = begin + text.size();
  for (const uint8_t* at = begin; (at = std::find(at, end, '"')) < end;) {
    const size_t start = at - begin;
    if (!(at = end_of_string(at + 1, end))) break;
    const size_t stop = at - begin;
    if (stop - start > longest.second - longest.first) longest = {start, stop};
  }
  return longest;
}

}  // namespace isotok

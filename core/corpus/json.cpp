#include "corpus/json.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cstring>
#include <string_view>

#include "utf8.hpp"

namespace isotok {
namespace {

constexpr auto kMeanings = [] {
  constexpr std::string_view letters = "\"\\/bfnrt", meanings = "\"\\/\b\f\n\r\t";
  std::array<uint8_t, 256> table{};
  for (size_t i = 0; i < letters.size(); ++i) table[letters[i]] = meanings[i];
  return table;
}();

// How many of eight bytes come before the first backslash or control character.
int plain_bytes(uint64_t eight) {
  constexpr uint64_t kOnes = 0x0101010101010101;
  const uint64_t flipped = eight ^ kOnes * '\\';
  const uint64_t special = ((flipped - kOnes) & ~flipped) | ((eight - kOnes * ' ') & ~eight);
  return std::countr_zero(special & kOnes * 0x80) / 8;
}

// Reads a \uXXXX escape, and moves `at` past it.
std::optional<uint32_t> read_unit(const uint8_t*& at, const uint8_t* end) {
  if (end - at < 6 || at[0] != '\\' || at[1] != 'u') return std::nullopt;
  const char* const digits = reinterpret_cast<const char*>(at + 2);
  uint32_t unit = 0;
  if (std::from_chars(digits, digits + 4, unit, 16).ptr != digits + 4) return std::nullopt;
  at += 6;
  return unit;
}

std::optional<uint32_t> read_code_point(const uint8_t*& at, const uint8_t* end) {
  const auto first = read_unit(at, end);
  if (!first || (*first & 0xF800) != 0xD800) return first;
  const auto second = read_unit(at, end);
  if (*first >= 0xDC00 || !second || (*second & 0xFC00) != 0xDC00) return std::nullopt;
  return 0x10000 + ((*first & 0x3FF) << 10 | (*second & 0x3FF));
}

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

std::optional<size_t> unescape(std::span<const uint8_t> content, uint8_t* const out) {
  const uint8_t *at = content.data(), *const end = at + content.size();
  uint8_t* next = out;
  while (at < end) {
    if (end - at > 8) {
      uint64_t eight;
      std::memcpy(&eight, at, 8);
      std::memcpy(next, &eight, 8);
      const int plain = plain_bytes(eight);
      if (plain == 8) {  // As a branch, the next load need not wait for `plain`.
        at += 8;
        next += 8;
        continue;
      }
      at += plain;
      next += plain;
    }
    if (*at < ' ') return std::nullopt;
    if (*at != '\\') {
      *next++ = *at++;
    } else if (end - at > 1 && kMeanings[at[1]]) {
      *next++ = kMeanings[at[1]];
      at += 2;
    } else if (const auto code = read_code_point(at, end)) {
      next += write_character(*code, next);
    } else {
      return std::nullopt;
    }
  }
  return next - out;
}

}  // namespace isotok

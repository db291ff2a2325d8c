#include "corpus/validate.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "utf8.hpp"

namespace isotok {
namespace {

// The length of the sequence at `at`, negated if it is ill-formed (Unicode, table 3-7).
int sequence_length(const uint8_t* at, const uint8_t* end) {
  const uint8_t lead = *at;
  if (lead < 0x80) return 1;
  if (lead < 0xC2 || lead > 0xF4) return -1;
  const int length = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
  const uint8_t low = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
  const uint8_t high = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
  if (end - at < 2 || at[1] < low || at[1] > high) return -1;
  for (int i = 2; i < length; ++i) {
    if (end - at <= i || !is_continuation(at[i])) return -i;
  }
  return length;
}

bool starts_with_ascii(const uint8_t* at, const uint8_t* end) {
  uint64_t words[2];
  if (end - at < 16) return false;
  std::memcpy(words, at, 16);
  return !((words[0] | words[1]) & 0x8080808080808080);
}

}  // namespace

std::vector<int64_t> find_bad_bytes(std::span<const uint8_t> text) {
  const uint8_t* const end = text.data() + text.size();
  std::vector<int64_t> bad;
  for (const uint8_t* at = text.data(); at < end;) {
    while (starts_with_ascii(at, end)) at += 16;
    for (const uint8_t* const stop = at + std::min<ptrdiff_t>(16, end - at); at < stop;) {
      const int length = sequence_length(at, end);
      if (length < 0) bad.push_back(at - text.data());
      at += std::abs(length);
    }
  }
  return bad;
}

std::vector<int64_t> find_bad_rows(Strings rows) {
  // Valid text stays valid wherever it is cut between characters.
  const bool is_valid = find_bad_bytes({rows.begin(0), rows.bytes()}).empty();
  bool splits_character = false;
  for (size_t row = 0; row < rows.size; ++row) {
    splits_character |= rows.length(row) && is_continuation(*rows.begin(row));
  }
  std::vector<int64_t> bad;
  if (is_valid && !splits_character) return bad;
  for (size_t row = 0; row < rows.size; ++row) {
    if (!find_bad_bytes({rows.begin(row), rows.length(row)}).empty()) bad.push_back(row);
  }
  return bad;
}

}  // namespace isotok

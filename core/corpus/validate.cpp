#include "corpus/validate.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <numeric>

#include "utf8.hpp"
#include "vectors.hpp"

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

constexpr ptrdiff_t kBlock = 256;
constexpr ptrdiff_t kContext = 3;  // how far back the start of a sequence can lie

// Whether each byte of a block fits the bytes before it. The last sequence may be unfinished.
template <class Vector>
[[gnu::always_inline]] inline bool block_fits(const uint8_t* block) {
  uint8_t all = block[-1] | block[-2] | block[-3];
  for (ptrdiff_t i = 0; i < kBlock; ++i) all |= block[i];
  if (all < 0x80) return true;
  Vector bad{};
  for (const uint8_t* at = block; at < block + kBlock; at += sizeof bad) {
    Vector byte, before, second, third;
    std::memcpy(&byte, at, sizeof bad);
    std::memcpy(&before, at - 1, sizeof bad);
    std::memcpy(&second, at - 2, sizeof bad);
    std::memcpy(&third, at - 3, sizeof bad);
    const auto must_continue = (before >= 0xC0) | (second >= 0xE0) | (third >= 0xF0);
    bad |= Vector((must_continue ^ ((byte & 0xC0) == 0x80)) | ((byte & 0xFE) == 0xC0) |
                  (byte >= 0xF5));
    // After E0 and F0 the low continuations are wrong, and after ED and F4 the high ones.
    bad |= Vector(before == ((Vector(byte >= 0xA0) & (0xED ^ 0xE0)) ^ 0xE0));
    bad |= Vector(before == ((Vector(byte >= 0x90) & (0xF4 ^ 0xF0)) ^ 0xF0));
  }
  uint64_t words[sizeof bad / 8];
  std::memcpy(words, &bad, sizeof bad);
  return std::reduce(std::begin(words), std::end(words), uint64_t{0}, std::bit_or()) == 0;
}

// From the start of a sequence, skips whole blocks of valid text, to the start of another.
const uint8_t* skip_valid(const uint8_t* start, const uint8_t* end) {
  // A sequence that was cut short just before `start` must not seem to go on.
  if (start < end && is_continuation(*start)) return start;
  const uint8_t* at = with_widest_vectors([=]<class Vector>(Vector*) {
    const uint8_t* block = start;
    while (end - block >= kBlock && block_fits<Vector>(block)) block += kBlock;
    return block;
  });
  if (at == start) return start;
  while (is_continuation(*--at)) continue;
  return at;
}

}  // namespace

std::vector<int64_t> find_bad_bytes(std::span<const uint8_t> text) {
  const uint8_t* const end = text.data() + text.size();
  std::vector<int64_t> bad;
  ptrdiff_t stretch = kContext;
  for (const uint8_t* at = text.data(); at < end; at = skip_valid(at, end), stretch = kBlock) {
    for (const uint8_t* const stop = at + std::min(stretch, end - at); at < stop;) {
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

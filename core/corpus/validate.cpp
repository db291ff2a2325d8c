#include "corpus/validate.hpp"

#include <cstdlib>
#include <cstring>

#include "utf8.hpp"

#if defined(__x86_64__)
#include <immintrin.h>
#endif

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

bool starts_with_eight_ascii(const uint8_t* at, const uint8_t* end) {
  uint64_t bytes;
  if (end - at < 8) return false;
  std::memcpy(&bytes, at, 8);
  return !(bytes & 0x8080808080808080);
}

#if defined(__x86_64__)
#define ISOTOK_AVX2 __attribute__((target("avx2")))

// Keiser and Lemire's method. Each way in which a pair of neighbouring bytes can be wrong has a
// bit; three nibbles each look up the ways that they allow, and a bit set by all three is a fault.
enum Way : uint8_t {
  kShort = 1,       // a lead, then no continuation
  kLong = 2,        // ASCII, then a continuation
  kOverlong3 = 4,   // E0 80..9F
  kLarge = 8,       // F4..FF 90..BF
  kSurrogate = 16,  // ED A0..BF
  kOverlong2 = 32,  // C0..C1 80..BF
  kEdge4 = 64,      // F0 or F5..FF, then 80..8F
  kTwoTails = 128,  // two continuations, which is right only inside a longer sequence
};
constexpr uint8_t kAnyLow = kShort | kLong | kTwoTails;
constexpr uint8_t kPastF4 = kAnyLow | kLarge | kEdge4;
constexpr uint8_t kTail = kLong | kOverlong2 | kTwoTails;
// clang-format off
constexpr uint8_t kByFirstHigh[16] = {
    kLong, kLong, kLong, kLong, kLong, kLong, kLong, kLong,
    kTwoTails, kTwoTails, kTwoTails, kTwoTails,
    kShort | kOverlong2, kShort, kShort | kOverlong3 | kSurrogate, kShort | kLarge | kEdge4};
constexpr uint8_t kByFirstLow[16] = {
    kAnyLow | kOverlong2 | kOverlong3 | kEdge4, kAnyLow | kOverlong2, kAnyLow, kAnyLow,
    kAnyLow | kLarge, kPastF4, kPastF4, kPastF4, kPastF4, kPastF4, kPastF4, kPastF4, kPastF4,
    kPastF4 | kSurrogate, kPastF4, kPastF4};
constexpr uint8_t kBySecondHigh[16] = {
    kShort, kShort, kShort, kShort, kShort, kShort, kShort, kShort,
    kTail | kOverlong3 | kEdge4, kTail | kOverlong3 | kLarge,
    kTail | kSurrogate | kLarge, kTail | kSurrogate | kLarge, kShort, kShort, kShort, kShort};
// clang-format on

ISOTOK_AVX2 __m256i load(const uint8_t* at) {
  return _mm256_loadu_si256(reinterpret_cast<const __m256i*>(at));
}

ISOTOK_AVX2 __m256i look_up(const uint8_t* table, __m256i nibbles) {
  const __m128i half = _mm_loadu_si128(reinterpret_cast<const __m128i*>(table));
  return _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(half), nibbles & _mm256_set1_epi8(15));
}

// Not zero if any of 32 bytes is wrong, given the three bytes before each.
ISOTOK_AVX2 __m256i faults_at(const uint8_t* at) {
  const __m256i first = load(at - 1);
  const __m256i ways = look_up(kByFirstHigh, _mm256_srli_epi16(first, 4)) &
                       look_up(kByFirstLow, first) &
                       look_up(kBySecondHigh, _mm256_srli_epi16(load(at), 4));
  const __m256i is_third = _mm256_subs_epu8(load(at - 2), _mm256_set1_epi8(0xE0 - 0x80));
  const __m256i is_fourth = _mm256_subs_epu8(load(at - 3), _mm256_set1_epi8(0xF0 - 0x80));
  return ways ^ ((is_third | is_fourth) & _mm256_set1_epi8(static_cast<char>(kTwoTails)));
}

// Skips valid text, and stops at the start of a sequence. The 3 bytes before `start` must be valid.
ISOTOK_AVX2 const uint8_t* skip_valid(const uint8_t* start, const uint8_t* end) {
  const uint8_t* at = start;
  for (; end - at >= 64; at += 64) {
    if (!_mm256_movemask_epi8(load(at - 3) | load(at) | load(at + 32))) continue;
    const __m256i faults = faults_at(at) | faults_at(at + 32);
    if (!_mm256_testz_si256(faults, faults)) break;
  }
  // The last sequence may be unfinished.
  while (at > start && is_continuation(*--at)) {
  }
  return at;
}

bool has_vectors() { return __builtin_cpu_supports("avx2"); }
#else
const uint8_t* skip_valid(const uint8_t* start, const uint8_t*) { return start; }
bool has_vectors() { return false; }
#endif

}  // namespace

std::vector<int64_t> find_bad_bytes(std::span<const uint8_t> text, bool portable) {
  const bool vectors = !portable && has_vectors();
  const uint8_t* const end = text.data() + text.size();
  std::vector<int64_t> bad;
  // Counts down the good bytes to be seen before the vector code takes over again.
  int64_t wait = 3;
  for (const uint8_t* at = text.data(); at < end;) {
    if (vectors && wait <= 0) {
      at = skip_valid(at, end);
      wait = 72;
      continue;
    }
    const int length = starts_with_eight_ascii(at, end) ? 8 : sequence_length(at, end);
    if (length < 0) bad.push_back(at - text.data());
    wait = length < 0 ? 16 : wait - length;
    at += std::abs(length);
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

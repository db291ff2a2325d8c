// The x86-64 primitives of the vector scanner. neon.hpp defines the same names for Arm.
#pragma once

#include <immintrin.h>

#include <array>
#include <bit>
#include <string_view>

#include "scan/mask.hpp"

// Only the functions with this mark are compiled for AVX2, so the rest runs on any x86-64.
#define ISOTOK_VECTOR __attribute__((target("avx2,bmi,bmi2,lzcnt,popcnt")))

namespace isotok {

inline constexpr std::string_view kInstructionSet = "avx2";

inline bool cpu_has_instruction_set() {
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2");
}

// 64 bytes of text. Each method gives a mask of the bytes that pass its test.
class ByteVector {
 public:
  ISOTOK_VECTOR explicit ByteVector(const uint8_t* at) : low_(load(at)), high_(load(at + 32)) {}

  ISOTOK_VECTOR Mask beyond_ascii() const { return top_bits(low_, high_); }

  // As signed bytes, UTF-8's continuations are the lowest 64 values.
  ISOTOK_VECTOR Mask continuations() const {
    const __m256i bound = _mm256_set1_epi8(-64);
    return top_bits(_mm256_cmpgt_epi8(bound, low_), _mm256_cmpgt_epi8(bound, high_));
  }

  ISOTOK_VECTOR Mask equal_to(uint8_t byte) const {
    const __m256i wanted = _mm256_set1_epi8(static_cast<char>(byte));
    return top_bits(_mm256_cmpeq_epi8(low_, wanted), _mm256_cmpeq_epi8(high_, wanted));
  }

  ISOTOK_VECTOR Mask members_of(const AsciiSet& set) const {
    const __m128i rows = _mm_loadu_si128(reinterpret_cast<const __m128i*>(&set.rows));
    const __m256i twice = _mm256_broadcastsi128_si256(rows);
    return top_bits(look_up(twice, low_), look_up(twice, high_));
  }

 private:
  ISOTOK_VECTOR static __m256i load(const uint8_t* at) {
    return _mm256_loadu_si256(reinterpret_cast<const __m256i*>(at));
  }

  // The shuffle gives an empty row for a byte beyond ASCII.
  ISOTOK_VECTOR static __m256i look_up(__m256i rows, __m256i bytes) {
    const __m256i nibbles = _mm256_and_si256(_mm256_srli_epi16(bytes, 4), _mm256_set1_epi8(15));
    const __m256i bit = _mm256_shuffle_epi8(_mm256_set1_epi64x(0x8040201008040201), nibbles);
    return _mm256_cmpeq_epi8(_mm256_and_si256(_mm256_shuffle_epi8(rows, bytes), bit), bit);
  }

  ISOTOK_VECTOR static Mask top_bits(__m256i low, __m256i high) {
    return static_cast<uint32_t>(_mm256_movemask_epi8(low)) |
           static_cast<Mask>(_mm256_movemask_epi8(high)) << 32;
  }

  __m256i low_, high_;
};

// For each byte value, the places of its set bits.
inline constexpr auto kSetBits = [] {
  std::array<std::array<uint8_t, 8>, 256> places{};
  for (unsigned value = 0; value < 256; ++value) {
    for (uint8_t bit = 0, found = 0; bit < 8; ++bit) {
      if (value >> bit & 1) places[value][found++] = bit;
    }
  }
  return places;
}();

// Writes base + i for each set bit i, and may overwrite the eight entries after those.
// It has no branch, since the number of words is unpredictable.
ISOTOK_VECTOR inline void write_places(const uint8_t* base, Mask mask, const uint8_t** out) {
  __m256i from = _mm256_set1_epi64x(reinterpret_cast<intptr_t>(base));
#pragma GCC unroll 8
  for (int part = 0; part < 8; ++part, mask >>= 8) {
    const uint8_t* places = kSetBits[mask & 255].data();
    for (int half = 0; half < 8; half += 4) {
      const __m256i wide = _mm256_cvtepu8_epi64(_mm_loadu_si32(places + half));
      _mm256_storeu_si256(reinterpret_cast<__m256i*>(out + half), _mm256_add_epi64(from, wide));
    }
    out += std::popcount(mask & 255);
    from = _mm256_add_epi64(from, _mm256_set1_epi64x(8));
  }
}

}  // namespace isotok

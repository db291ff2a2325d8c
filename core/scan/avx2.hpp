// A scanner that classifies 64 bytes at once. Only its own functions are compiled for AVX2.
#pragma once

#if defined(__x86_64__)
#define ISOTOK_HAS_AVX2_SCANNER
#include <immintrin.h>

#include <array>
#include <cstring>

#include "scan/portable.hpp"
#include "scan/window.hpp"

#define ISOTOK_AVX2 __attribute__((target("avx2,bmi,bmi2,lzcnt,popcnt")))

namespace isotok {

inline bool cpu_has_avx2() {
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2");
}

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

template <class Rule>
class Avx2Scanner final : public PortableScanner<Rule> {
  using Base = PortableScanner<Rule>;

 public:
  Avx2Scanner(std::span<const uint8_t> classes, Rule rule) : Base(classes, rule) {
    for (unsigned byte = 0; byte < 128; ++byte) {
      ascii_.at(classes[byte])[byte & 15] |= 1 << (byte >> 4);
    }
  }

  ISOTOK_AVX2 __attribute__((flatten)) void scan(Cursor& position,
                                                 WordBatch& batch) const override {
    Cursor cursor = position;  // a local copy can stay in registers
    size_t size = 0;
    while (size < WordBatch::kTarget && cursor.more()) {
      const Bytes at = cursor.at, end = cursor.row_end();
      Bytes next = at;
      if (cursor.column_end() - at >= 64) next = take_window(read(at, end), batch, size);
      cursor.at = next != at ? next : Base::take_word(at, end, batch, size);
    }
    Base::finish(position = cursor, batch, size);
  }

 private:
  // Takes the words known to end inside the window, and returns the start of the next.
  ISOTOK_AVX2 Bytes take_window(const Window& window, WordBatch& batch, size_t& size) const {
    const Mask starts = word_starts(this->rule_, window);
    const size_t known = window.open() ? std::bit_width(starts | 1) - 1 : window.size;
    Mask begins = _bzhi_u64(starts, known);
    if constexpr (Base::kDropsSpaces) {
      const Mask ends = (begins | Mask{1} << known) & ~window.space << 1;
      write_places(window.begin, ends, batch.own_ends + size);
      begins &= ~window.space;
    }
    write_places(window.begin, begins, batch.begins + size);
    size += std::popcount(begins);
    return window.begin + known;
  }

  // Eight at a time and without a branch, since the number of words is unpredictable.
  ISOTOK_AVX2 static void write_places(Bytes base, Mask mask, Bytes* out) {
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

  ISOTOK_AVX2 static __m256i load_twice(const void* sixteen) {
    return _mm256_broadcastsi128_si256(_mm_loadu_si128(static_cast<const __m128i*>(sixteen)));
  }
  ISOTOK_AVX2 static Mask high_bits(__m256i bytes) {
    return static_cast<uint32_t>(_mm256_movemask_epi8(bytes));
  }
  ISOTOK_AVX2 static Mask equal(__m256i bytes, char value) {
    return high_bits(_mm256_cmpeq_epi8(bytes, _mm256_set1_epi8(value)));
  }
  // A byte's low nibble picks a row of the class's table, and its high nibble a bit of that row.
  ISOTOK_AVX2 Mask in_class(__m256i bytes, Class kind) const {
    const __m256i nibbles = _mm256_and_si256(_mm256_srli_epi16(bytes, 4), _mm256_set1_epi8(15));
    const __m256i bit = _mm256_shuffle_epi8(_mm256_set1_epi64x(0x8040201008040201), nibbles);
    const __m256i row = _mm256_shuffle_epi8(load_twice(ascii_[kind].data()), bytes);
    return high_bits(_mm256_cmpeq_epi8(_mm256_and_si256(row, bit), bit));
  }

  ISOTOK_AVX2 Window read(Bytes at, Bytes end) const {
    Window w{};
    w.begin = at;
    w.text_end = end;
    w.size = std::min<size_t>(kWindowBytes, end - at);
    Mask wide = 0;
    for (int half = 0; half < 64; half += 32) {
      const __m256i bytes = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(at + half));
      wide |= high_bits(bytes) << half;
      w.letter |= in_class(bytes, kLetter) << half;
      w.space |= in_class(bytes, kSpace) << half;
      if constexpr (Base::kDropsSpaces) {
        w.punctuation |= in_class(bytes, kPunctuation) << half;
      } else {
        w.number |= in_class(bytes, kNumber) << half;
        w.newline |= in_class(bytes, kNewline) << half;
        w.plain_space |= equal(bytes, ' ') << half;
        w.apostrophe |= equal(bytes, '\'') << half;
      }
    }
    if (wide & w.all()) classify_wide(w, wide);
    for (Mask* mask : {&w.letter, &w.number, &w.space, &w.newline, &w.punctuation}) {
      *mask &= w.all();
    }
    w.other = w.all() & ~(w.letter | w.number | w.space | w.newline | w.punctuation);
    return w;
  }

  // Most characters beyond ASCII are letters, so all start as such and the rest are put right.
  ISOTOK_AVX2 void classify_wide(Window& w, Mask wide) const {
    for (int half = 0; half < 64; half += 32) {
      const __m256i bytes = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(w.begin + half));
      w.continuation |= high_bits(_mm256_cmpgt_epi8(_mm256_set1_epi8(-64), bytes)) << half;
    }
    if (w.open()) w.size = std::bit_width((~w.continuation & (2 * w.all() + 1)) | 1) - 1;
    w.letter |= wide;
    for (Mask leads = wide & ~w.continuation & w.all(); leads; leads &= leads - 1) {
      const int place = std::countr_zero(leads);
      const Character character = read_character(w.begin + place, w.text_end);
      const uint8_t kind = this->classes_.of(character.code);
      if (kind == kLetter) [[likely]] {
        continue;
      }
      if (kind == kNumber || kind == kSpace) {
        w.size = place;
        return;
      }
      const Mask bytes = ((Mask{1} << character.length) - 1) << place;
      w.letter &= ~bytes;
      if (kind == kPunctuation) w.punctuation |= bytes;
    }
  }

  std::array<std::array<uint8_t, 16>, kPunctuation + 1> ascii_{};
};

}  // namespace isotok
#endif

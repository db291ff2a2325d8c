// Up to 64 bytes of text, seen as a bit mask for each character class.
#pragma once

#if defined(__x86_64__)
#include "scan/avx2.hpp"
#elif defined(__AARCH64EL__)
#include "scan/neon.hpp"
#endif

// On any other processor there is no vector scanner, and ISOTOK_VECTOR stays undefined.
#ifdef ISOTOK_VECTOR
#include <algorithm>
#include <array>
#include <cstring>

#include "scan/mask.hpp"
#include "scan/wide_classes.hpp"

namespace isotok {

// The ASCII members of each class.
using AsciiClasses = std::array<AsciiSet, 256>;

// A wide character is one beyond ASCII. This type stands for a window that has none. The rules are
// compiled separately for it, since much of their arithmetic then falls away.
struct NoWideCharacters {
  static constexpr Mask bytes = 0, continuations = 0;
  static Mask of(uint8_t) { return 0; }
};

struct WideCharacters {
  // Looks up the characters that start among the `wanted` bytes.
  ISOTOK_VECTOR WideCharacters(const WideClasses& classes, const uint8_t* at,
                               const ByteVector& text, Mask wanted)
      : bytes(text.beyond_ascii() & wanted),
        continuations(text.continuations() & wanted),
        kinds(classify(classes, at, bytes & ~continuations)) {}

  ISOTOK_VECTOR Mask of(uint8_t kind) const { return kinds.equal_to(kind) & bytes; }

  Mask bytes, continuations;
  ByteVector kinds;

 private:
  // Each class is written four times, and the next character overwrites what is too much. Taking
  // four characters to a branch makes the loop easier to predict; the spare ones land at place 64.
  ISOTOK_VECTOR static ByteVector classify(const WideClasses& classes, const uint8_t* at,
                                           Mask leads) {
    alignas(64) uint8_t kinds[64 + 4] = {};
    while (leads) {
#pragma GCC unroll 4
      for (int i = 0; i < 4; ++i, leads &= leads - 1) {
        const size_t place = std::countr_zero(leads);
        const uint32_t four = classes.at(at + place) * 0x01010101u;
        std::memcpy(kinds + place, &four, 4);
      }
    }
    return ByteVector(kinds);
  }
};

// One short of the mask's width, so that a carry out of the last byte has somewhere to land.
inline constexpr ptrdiff_t kWindowBytes = 63;
// The number of bytes that a window reads.
inline constexpr ptrdiff_t kWindowReach = 64 + 4;

// Every byte of a character has that character's class.
template <class Wide>
struct Window {
  template <class... Kinds>
  ISOTOK_VECTOR Mask of(Kinds... kinds) const {
    return (text.members_of((ascii[kinds] | ...)) & all) | (wide.of(kinds) | ...);
  }
  ISOTOK_VECTOR Mask equal_to(char byte) const { return text.equal_to(byte) & all; }

  // The first byte of the character after each one that starts at a bit of `firsts`.
  Mask next_characters(Mask firsts) const { return past_runs(wide.continuations, firsts << 1); }

  // The first byte of each character that has a byte in `mask`.
  Mask first_bytes(Mask mask) const {
    for (int step = 0; step < 3; ++step) mask |= (mask & wide.continuations) >> 1;
    return mask & ~wide.continuations;
  }

  // Ends the window at the first of these bytes. A rule calls this where masks cannot express it.
  void stop_at(Mask bytes) {
    all &= before_first(bytes);
    end &= before_first(bytes);
  }

  const uint8_t *begin, *text_end;
  Mask all;
  Mask end;  // the bit just past the text, or none if the text goes on
  const ByteVector& text;
  const AsciiClasses& ascii;
  const WideClasses& classes;
  const Wide& wide;
};

}  // namespace isotok
#endif

// The 64-bit Arm primitives of the vector scanner. avx2.hpp defines the same names for x86-64.
#pragma once

#include <arm_neon.h>

#include <bit>
#include <string_view>

#include "scan/mask.hpp"

// Every 64-bit Arm processor has NEON, so no function needs a target of its own.
#define ISOTOK_VECTOR

namespace isotok {

inline constexpr std::string_view kInstructionSet = "neon";

inline bool cpu_has_instruction_set() { return true; }

// 64 bytes of text. Each method gives a mask of the bytes that pass its test.
class ByteVector {
 public:
  explicit ByteVector(const uint8_t* at) : bytes_(vld4q_u8(at)) {}

  Mask beyond_ascii() const {
    return where([](uint8x16_t bytes) { return bytes; });
  }

  // As signed bytes, UTF-8's continuations are the lowest 64 values.
  Mask continuations() const {
    return where(
        [](uint8x16_t bytes) { return vcltq_s8(vreinterpretq_s8_u8(bytes), vdupq_n_s8(-64)); });
  }

  Mask equal_to(uint8_t byte) const {
    return where([byte](uint8x16_t bytes) { return vceqq_u8(bytes, vdupq_n_u8(byte)); });
  }

  // A byte beyond ASCII has a high nibble of 8 or more, which shifts the bit out of the row.
  Mask members_of(const AsciiSet& set) const {
    return where([rows = uint8x16_t(set.rows)](uint8x16_t bytes) {
      const uint8x16_t row = vqtbl1q_u8(rows, vandq_u8(bytes, vdupq_n_u8(15)));
      return vtstq_u8(row, vshlq_u8(vdupq_n_u8(1), vreinterpretq_s8_u8(vshrq_n_u8(bytes, 4))));
    });
  }

 private:
  // NEON has no instruction that gathers the top bit of each byte. The load put byte 4i + k in lane
  // i of register k, so shifts can stack the four bits of each lane, and then pack lanes in pairs.
  template <class Test>
  Mask where(Test test) const {
    const uint8x16_t first_two = vsriq_n_u8(test(bytes_.val[1]), test(bytes_.val[0]), 1);
    const uint8x16_t last_two = vsriq_n_u8(test(bytes_.val[3]), test(bytes_.val[2]), 1);
    const uint8x16_t nibbles = vsriq_n_u8(last_two, first_two, 2);
    const uint8x16_t doubled = vsriq_n_u8(nibbles, nibbles, 4);
    return vget_lane_u64(vreinterpret_u64_u8(vshrn_n_u16(vreinterpretq_u16_u8(doubled), 4)), 0);
  }

  uint8x16x4_t bytes_;
};

// Writes base + i for each set bit i, and may overwrite the eight entries after those.
// It branches only once in eight words, since their number is unpredictable.
inline void write_places(const uint8_t* base, Mask mask, const uint8_t** out) {
  while (mask) {
#pragma GCC unroll 8
    for (int i = 0; i < 8; ++i, mask &= mask - 1) *out++ = base + std::countr_zero(mask);
  }
}

}  // namespace isotok

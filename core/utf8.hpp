// Reading UTF-8 that was validated earlier. Bad bytes give odd characters, never a stray read.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace isotok {

inline constexpr uint32_t kCodePoints = 0x110000;
inline constexpr uint32_t kReplacement = 0xFFFD;

struct Character {
  uint32_t code;  // always below kCodePoints
  uint32_t length;
};

inline bool is_continuation(uint8_t byte) { return (byte & 0xC0) == 0x80; }

inline Character read_character(const uint8_t* at, const uint8_t* end) {
  const uint32_t lead = *at;
  if (lead < 0x80) return {lead, 1};
  const auto tail = [at](int i) -> uint32_t { return at[i] & 0x3F; };
  if (lead < 0xE0) {
    if (lead >= 0xC0 && end - at >= 2) return {(lead & 0x1F) << 6 | tail(1), 2};
  } else if (lead < 0xF0) {
    if (end - at >= 3) return {(lead & 0x0F) << 12 | tail(1) << 6 | tail(2), 3};
  } else if (end - at >= 4) {
    const uint32_t code = (lead & 0x07) << 18 | tail(1) << 12 | tail(2) << 6 | tail(3);
    if (code < kCodePoints) return {code, 4};
  }
  return {kReplacement, 1};
}

inline Character character_at(std::string_view text, size_t at) {
  const auto* bytes = reinterpret_cast<const uint8_t*>(text.data());
  return read_character(bytes + at, bytes + text.size());
}

// Gives the number of bytes written.
inline size_t write_character(uint32_t code, uint8_t* bytes) {
  constexpr uint8_t kLeadBits[] = {0, 0, 0xC0, 0xE0, 0xF0};
  const size_t length = 1 + (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
  for (size_t i = length - 1; i > 0; --i, code >>= 6) bytes[i] = 0x80 | (code & 0x3F);
  bytes[0] = kLeadBits[length] | code;
  return length;
}

}  // namespace isotok

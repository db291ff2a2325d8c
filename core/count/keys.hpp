// The slots of the counter. Nearly every word fits inside its slot, so counting a word touches one
// cache line.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace isotok {

static_assert(std::endian::native == std::endian::little);

inline uint64_t load_eight(const void* bytes) {
  uint64_t value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

// Up to eight bytes as a big-endian number, padded with zeros, so that numbers sort as texts do.
inline uint64_t leading_bytes(const uint8_t* bytes, size_t length, size_t readable) {
  uint64_t eight = 0;
  if (readable >= 8) [[likely]] {
    eight = load_eight(bytes);
  } else {
    for (size_t i = 0; i < length; ++i) eight |= uint64_t{bytes[i]} << 8 * i;
  }
  // In two steps, since a shift by 64 is undefined.
  return __builtin_bswap64(eight) & ~(UINT64_MAX >> 4 * length >> 4 * length);
}

inline uint64_t mix(uint64_t a, uint64_t b) {
  const auto product =
      static_cast<unsigned __int128>(a ^ 0x9E3779B97F4A7C15) * (b ^ 0xD1B54A32D192ED03);
  return static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64);
}

// A slot for a word of 1 to 7 bytes. The word's bytes and length, times an odd number, serve as
// both its key and its hash.
struct TinySlot {
  static constexpr size_t kTooLong = 8;
  static constexpr uint64_t kFactor = 0x9E3779B97F4A7C15, kInverse = 0xF1DE83E19937733D;
  static_assert(kFactor * kInverse == 1);

  // The key that all longer words share.
  static constexpr uint64_t kStandIn = kTooLong * kFactor;

  // Turns the eight bytes that start with a word into its key. `Lanes` is a number or a vector.
  template <class Lanes>
  static void to_key(Lanes& eight, const Lanes& length) {
    const Lanes plain = eight << ((64 - 8 * length) % 64) | length;
    eight = (length - 1 < kTooLong - 1 ? plain : Lanes{} + kTooLong) * kFactor;
  }

  uint64_t hash() const { return key; }
  std::string_view word(char* room) const {
    const uint64_t plain = key * kInverse, length = plain & 255, bytes = plain >> (64 - 8 * length);
    std::memcpy(room, &bytes, 8);
    return {room, length};
  }

  uint64_t key, count;
};

// A slot for a longer word. A word of 8 to 15 bytes is its own key: `low` has its first eight
// bytes, and `high` its last bytes above its length. For any other word, `low` has its hash, and
// `high` has the address of its bytes above a zero byte.
struct WideSlot {
  static constexpr size_t kMostBytes = 15;

  static bool fits(size_t length) { return length - 8 <= kMostBytes - 8; }
  static WideSlot of(const uint8_t* word, size_t length) {
    return {load_eight(word), (load_eight(word + length - 8) & ~uint64_t{255}) | length, 0};
  }
  // `kept` points to the word's length, which its bytes follow.
  static WideSlot kept_at(const uint8_t* kept, uint64_t hash) {
    return {hash, reinterpret_cast<uintptr_t>(kept) << 8, 0};
  }
  static uint64_t hash_of_long(std::string_view word) {
    uint64_t hash = word.size();
    if (word.empty()) return hash;
    const char* last = word.data() + word.size() - 16;
    for (const char* at = word.data(); at < last; at += 16) {
      hash = mix(load_eight(at) + hash, load_eight(at + 8));
    }
    return mix(load_eight(last) + hash, load_eight(last + 8));
  }

  size_t own_length() const { return high & 255; }
  const char* kept() const { return reinterpret_cast<const char*>(high >> 8); }
  std::string_view kept_word() const { return {kept() + 8, load_eight(kept())}; }
  uint64_t hash() const { return own_length() ? mix(low, high) : low; }
  std::string_view word(char* room) const {
    if (!own_length()) return kept_word();
    std::memcpy(room + own_length() - 8, &high, 8);
    std::memcpy(room, &low, 8);
    return {room, own_length()};
  }

  uint64_t low, high, count;
};

}  // namespace isotok

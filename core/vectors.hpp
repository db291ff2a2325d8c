// Vector code that is written once for every processor.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <type_traits>

#if defined(__x86_64__)
#include "scan/avx2.hpp"
#endif

namespace isotok {

// The compiler turns the operators of this type into SSE2, NEON or plain code.
using Bytes16 = uint8_t __attribute__((vector_size(16)));

#if defined(__x86_64__)
template <class Loop>
ISOTOK_VECTOR __attribute__((flatten)) auto compiled_for_avx2(Loop loop) {
  using Bytes32 = uint8_t __attribute__((vector_size(32)));
  return loop(static_cast<Bytes32*>(nullptr));
}
#endif

// Runs a loop with AVX2 if the processor has it. The type of its argument, a null pointer, names
// the widest vector of bytes that it may use.
template <class Loop>
auto with_widest_vectors(Loop loop) {
#if defined(__x86_64__)
  if (cpu_has_instruction_set()) return compiled_for_avx2(loop);
#endif
  return loop(static_cast<Bytes16*>(nullptr));
}

// A vector of 64-bit numbers that is as wide as a vector of bytes.
using Numbers2 = uint64_t __attribute__((vector_size(16)));
using Numbers4 = uint64_t __attribute__((vector_size(32)));
template <class Vector>
using NumbersLike = std::conditional_t<sizeof(Vector) == 32, Numbers4, Numbers2>;

// What a comparison gives: -1 where it holds, and 0 elsewhere.
using Flags16 = decltype(Bytes16{} == 0);

inline Bytes16 load16(const uint8_t* at) {
  Bytes16 bytes;
  std::memcpy(&bytes, at, sizeof bytes);
  return bytes;
}

inline bool any(Flags16 flags) {
  const auto halves = std::bit_cast<std::array<uint64_t, 2>>(flags);
  return halves[0] | halves[1];
}

// The place of the first flag that is set, or 16.
inline int first(Flags16 flags) {
  static_assert(std::endian::native == std::endian::little);
  const auto halves = std::bit_cast<std::array<uint64_t, 2>>(flags);
  return (std::countr_zero(halves[0]) + (std::countr_zero(halves[1]) & -!halves[0])) / 8;
}

}  // namespace isotok

// A vector of ids that `resize` does not fill, so that making room to write in costs nothing.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <memory>
#include <vector>

namespace isotok::encode {

template <class T>
struct Unfilled : std::allocator<T> {
  void construct(T*) {}
};

using IdList = std::vector<uint32_t, Unfilled<uint32_t>>;

inline constexpr size_t kWidenedAtOnce = 16;

// Appends 16-bit ids as 32-bit ids. It may read up to `kWidenedAtOnce` ids past the last, which
// spares most calls a loop.
inline void append_widened(const uint16_t* narrow, size_t count, IdList& ids) {
  const size_t size = ids.size();
  ids.resize(size + count + kWidenedAtOnce);
  uint32_t* const wide = ids.data() + size;
  size_t done = 0;
  do {
    uint16_t some[kWidenedAtOnce];
    std::memcpy(some, narrow + done, sizeof some);
    std::copy_n(some, kWidenedAtOnce, wide + done);
  } while ((done += kWidenedAtOnce) < count);
  ids.resize(size + count);
}

}  // namespace isotok::encode

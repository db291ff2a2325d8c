// A vector of ids that `resize` does not fill, so that making room to write in costs nothing.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

namespace isotok::encode {

template <class T>
struct Unfilled : std::allocator<T> {
  void construct(T*) {}
};

using IdList = std::vector<uint32_t, Unfilled<uint32_t>>;

}  // namespace isotok::encode

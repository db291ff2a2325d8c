// Byte strings in the layout of an Arrow large_binary array.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

namespace isotok {

// A view of a column. The first offset need not be zero. No byte past the last offset may be read.
struct Strings {
  const int64_t* offsets = nullptr;
  const uint8_t* data = nullptr;
  size_t size = 0;

  const uint8_t* begin(size_t i) const { return data + offsets[i]; }
  const uint8_t* end(size_t i) const { return data + offsets[i + 1]; }
  size_t length(size_t i) const { return offsets[i + 1] - offsets[i]; }
  size_t bytes() const { return offsets[size] - offsets[0]; }
  std::string_view operator[](size_t i) const {
    return {reinterpret_cast<const char*>(begin(i)), length(i)};
  }
};

// A column being built.
struct OwnedStrings {
  std::vector<int64_t> offsets{0};
  std::vector<uint8_t> data;

  size_t size() const { return offsets.size() - 1; }
  void close() { offsets.push_back(static_cast<int64_t>(data.size())); }
  void push(std::string_view text) {
    const auto* bytes = reinterpret_cast<const uint8_t*>(text.data());
    data.insert(data.end(), bytes, bytes + text.size());
    close();
  }
  Strings view() const { return {offsets.data(), data.data(), size()}; }
};

}  // namespace isotok

// The classes of characters beyond ASCII, looked up by their UTF-8 bytes with no decoding.
#pragma once

#include <array>
#include <cstring>
#include <map>
#include <vector>

#include "scan/classes.hpp"

namespace isotok {

// The first two bytes of a character pick a page, and the third byte a class on it. A character of
// two bytes has a page of one class, so no branch depends on which of the two lengths it has.
class WideClasses {
 public:
  // `classes` must outlive this.
  explicit WideClasses(const Classes& classes) : classes_(classes) {
    std::map<std::array<uint8_t, 64>, uint32_t> known;
    for (uint8_t lead = 0xC0; lead < 0xF0; ++lead) {
      for (uint8_t second = 0x80; second < 0xC0; ++second) {
        const uint8_t bytes[] = {lead, second, 0x80};
        const auto [code, length] = read_character(bytes, bytes + 3);
        std::array<uint8_t, 64> page;
        for (size_t i = 0; i < 64; ++i) page[i] = classes.of(length == 2 ? code : code + i);
        const auto [found, is_new] = known.emplace(page, pages_.size());
        if (is_new) pages_.insert(pages_.end(), page.begin(), page.end());
        page_of_[index_of(bytes)] = found->second;
      }
    }
  }

  // Reads four bytes. If they start no wide character, the class is arbitrary.
  uint8_t at(const uint8_t* bytes) const {
    if (bytes[0] >= 0xF0) [[unlikely]] {
      return classes_.read(bytes, bytes + 4).kind;
    }
    return pages_[page_of_[index_of(bytes)] + (bytes[2] & 63)];
  }

 private:
  static size_t index_of(const uint8_t* bytes) { return (bytes[0] << 8 | bytes[1]) & 0x3F3F; }

  const Classes& classes_;
  std::array<uint32_t, 0x4000> page_of_{};
  std::vector<uint8_t> pages_;
};

}  // namespace isotok

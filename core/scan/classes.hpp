// The class of every character, as Python assigned it for one scanner.
#pragma once

#include <cstdint>
#include <span>
#include <stdexcept>
#include <vector>

#include "utf8.hpp"

namespace isotok {

// Most rules need only the first five.
enum Class : uint8_t {
  kLetter,
  kNumber,
  kSpace,  // but not CR or LF
  kNewline,
  kOther,
  kUpper,
  kLower,
  kMark,
  kPunctuation,
  kFirstScript = 16,
  kIdeographic = 64,  // a flag, beside one of the first nine
  kEnd = 255,
};

struct Classified {
  uint8_t kind;
  const uint8_t* next;
};

class Classes {
 public:
  explicit Classes(std::span<const uint8_t> table) : table_(table.begin(), table.end()) {
    if (table.size() != kCodePoints) throw std::invalid_argument("one class per code point");
  }

  uint8_t of(uint32_t code) const { return table_[code]; }

  Classified read(const uint8_t* at, const uint8_t* end) const {
    if (at >= end) return {kEnd, at};
    const Character character = read_character(at, end);
    return {table_[character.code], at + character.length};
  }

  // Skips up to `most` characters whose class is accepted.
  template <class Accept>
  const uint8_t* skip_if(const uint8_t* at, const uint8_t* end, Accept accept,
                         size_t most = SIZE_MAX) const {
    for (; at < end && most; --most) {
      const Classified character = read(at, end);
      if (!accept(character.kind)) break;
      at = character.next;
    }
    return at;
  }

  const uint8_t* skip(const uint8_t* at, const uint8_t* end, uint8_t kind,
                      size_t most = SIZE_MAX) const {
    return skip_if(at, end, [kind](uint8_t found) { return found == kind; }, most);
  }

 private:
  std::vector<uint8_t> table_;
};

}  // namespace isotok

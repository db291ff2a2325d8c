// A set of code points, given by Python as inclusive ranges.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <stdexcept>
#include <vector>

#include "utf8.hpp"

namespace isotok::text {

// The first and last code point of each range, end to end.
using Ranges = std::span<const uint32_t>;

template <class Table, class Value>
void paint(Table& table, Ranges ranges, Value value) {
  for (size_t i = 0; i + 1 < ranges.size(); i += 2) {
    if (ranges[i] > ranges[i + 1] || ranges[i + 1] >= kCodePoints) {
      throw std::invalid_argument("not a range of code points");
    }
    std::fill(table.begin() + ranges[i], table.begin() + ranges[i + 1] + 1, value);
  }
}

// The start of the character that ends at `at`, which is past `begin`.
inline const uint8_t* step_back(const uint8_t* begin, const uint8_t* at) {
  do --at;
  while (at > begin && is_continuation(*at));
  return at;
}

class CharacterSet {
 public:
  explicit CharacterSet(Ranges ranges) : members_(kCodePoints) { paint(members_, ranges, true); }

  bool starts(const uint8_t* at, const uint8_t* end) const {
    return at < end && members_[read_character(at, end).code];
  }
  bool ends(const uint8_t* begin, const uint8_t* at) const {
    return begin < at && starts(step_back(begin, at), at);
  }
  const uint8_t* skip(const uint8_t* at, const uint8_t* end) const {
    while (starts(at, end)) at += read_character(at, end).length;
    return at;
  }
  const uint8_t* skip_back(const uint8_t* begin, const uint8_t* at) const {
    while (ends(begin, at)) at = step_back(begin, at);
    return at;
  }

 private:
  std::vector<bool> members_;
};

}  // namespace isotok::text

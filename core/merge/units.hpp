// The units that words start out as: characters, or bytes.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "strings.hpp"
#include "utf8.hpp"

namespace isotok {

// A unit's place in its word is a sum of these flags, and so below kPlaces.
constexpr int kContinuesWord = 1, kEndsWord = 2, kPlaces = 4;

using ByteTokens = std::array<uint32_t, 256>;

// The token that each unit starts as, which can depend on its place in the word.
struct UnitTokens {
  static constexpr int32_t kBreak = -1;   // The unit has no token, and no pair forms across it.
  static constexpr int32_t kVanish = -2;  // The unit is dropped, so its neighbours form a pair.

  // The token of each byte, if that depends on nothing else.
  std::optional<ByteTokens> by_byte_alone() const;

  bool by_character;
  std::span<const uint32_t> rows;  // for each code point or byte, its row in `forms`
  std::span<const int32_t> forms;  // in each row, a token for each place
};

// Calls visit(code point or byte, place) along one word.
template <class Visit>
void for_each_unit(const uint8_t* begin, const uint8_t* end, bool by_character, Visit visit) {
  for (const uint8_t* at = begin; at < end;) {
    const Character unit = by_character ? read_character(at, end) : Character{*at, 1};
    const int continues = at != begin ? kContinuesWord : 0;
    at += unit.length;
    visit(unit.code, continues | (at == end ? kEndsWord : 0));
  }
}

struct UnitCounts {
  std::vector<uint32_t> units;  // ascending
  std::vector<uint64_t> counts;
  std::vector<uint8_t> places;  // one bit for each place at which the unit was seen
};

UnitCounts count_units(Strings words, std::span<const uint64_t> counts, bool by_character);

}  // namespace isotok

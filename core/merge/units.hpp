// The units that words start out as: characters, or bytes.
#pragma once

#include <span>
#include <vector>

#include "strings.hpp"
#include "utf8.hpp"

namespace isotok {

// How units become symbols.
struct Spelling {
  static constexpr int32_t kBreak = -1;   // no pair forms across it
  static constexpr int32_t kVanish = -2;  // its neighbours meet
  enum Place { kContinues = 1, kEnds = 2, kPlaces = 4 };

  bool by_character;
  std::span<const uint32_t> rows;  // by code point or byte
  std::span<const int32_t> forms;  // by row, then place in the word
};

// Calls visit(code point or byte, place) along one word.
template <class Visit>
void for_each_unit(const uint8_t* begin, const uint8_t* end, bool by_character, Visit visit) {
  for (const uint8_t* at = begin; at < end;) {
    const Character unit = by_character ? read_character(at, end) : Character{*at, 1};
    const int continues = at != begin ? Spelling::kContinues : 0;
    at += unit.length;
    visit(unit.code, continues | (at == end ? Spelling::kEnds : 0));
  }
}

struct UnitCounts {
  std::vector<uint32_t> units;  // ascending
  std::vector<uint64_t> counts;
  std::vector<uint8_t> places;  // one bit for each place at which the unit was seen
};

UnitCounts count_units(Strings words, std::span<const uint64_t> counts, bool by_character);

}  // namespace isotok

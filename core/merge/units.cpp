#include "merge/units.hpp"

#include <algorithm>
#include <stdexcept>

#include "stop.hpp"

namespace isotok {

std::optional<ByteTokens> UnitTokens::by_byte_alone() const {
  if (by_character) return std::nullopt;
  ByteTokens tokens;
  for (size_t byte = 0; byte < tokens.size(); ++byte) {
    const auto own = forms.subspan(rows[byte] * kPlaces, kPlaces);
    if (own[0] == kVanish || std::count(own.begin(), own.end(), own[0]) != kPlaces) {
      return std::nullopt;
    }
    tokens[byte] = own[0];
  }
  return tokens;
}

UnitCounts count_units(Strings words, std::span<const uint64_t> counts, bool by_character) {
  std::vector<uint64_t> totals(by_character ? kCodePoints : 256);
  std::vector<uint8_t> places(totals.size());
  bool overflow = false;
  for (size_t row = 0; row < words.size; ++row) {
    heed_stop(row);
    for_each_unit(words.begin(row), words.end(row), by_character, [&](uint32_t unit, int place) {
      overflow |= __builtin_add_overflow(totals[unit], counts[row], &totals[unit]);
      places[unit] |= 1 << place;
    });
  }
  if (overflow) throw std::overflow_error("the counts sum past 2^64");
  UnitCounts found;
  for (uint32_t unit = 0; unit < totals.size(); ++unit) {
    if (!totals[unit]) continue;
    found.units.push_back(unit);
    found.counts.push_back(totals[unit]);
    found.places.push_back(places[unit]);
  }
  return found;
}

}  // namespace isotok

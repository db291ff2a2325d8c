#include "text/normal_form.hpp"

#include <cstring>

namespace isotok::text {
namespace {

// A Hangul syllable is a lead, a vowel and perhaps a tail, numbered in that order.
constexpr uint32_t kSyllable = 0xAC00, kLead = 0x1100, kVowel = 0x1161, kNoTail = 0x11A7;
constexpr uint32_t kLeads = 19, kVowels = 21, kTails = 28, kSyllables = kLeads * kVowels * kTails;

uint64_t pair_of(uint32_t first, uint32_t second) { return uint64_t{first} << 32 | second; }

std::vector<uint32_t> codes_of(Strings table, size_t row, size_t least) {
  std::vector<uint32_t> codes;
  for (const uint8_t* at = table.begin(row); at < table.end(row);) {
    const Character character = read_character(at, table.end(row));
    codes.push_back(character.code);
    at += character.length;
  }
  if (codes.size() < least) throw std::invalid_argument("a row of a table is too short");
  return codes;
}

void put(uint32_t code, size_t consumed, Output& output) {
  uint8_t bytes[4];
  const size_t length = write_character(code, bytes);
  output.put(bytes, bytes + length, consumed);
}

}  // namespace

NormalForm::NormalForm(Strings decompositions, Strings marks, Strings compositions)
    : composes_(compositions.size > 0), properties_(kCodePoints), decompositions_(1) {
  if (decompositions.size >= UINT16_MAX) throw std::invalid_argument("too many decompositions");
  const auto let_join = [this](uint32_t code) {
    properties_[code].joins_previous = properties_[code].unstable = composes_;
  };
  for (uint32_t i = 0; i < kVowels; ++i) let_join(kVowel + i);
  for (uint32_t i = 1; i < kTails; ++i) let_join(kNoTail + i);
  for (uint32_t i = 0; i < kSyllables; ++i) properties_[kSyllable + i].unstable = !composes_;
  for (size_t row = 0; row < decompositions.size; ++row) {
    const auto codes = codes_of(decompositions, row, 2);
    properties_[codes[0]].decomposition = static_cast<uint16_t>(decompositions_.size());
    properties_[codes[0]].unstable = true;
    decompositions_.emplace_back(codes.begin() + 1, codes.end());
  }
  for (size_t row = 0; row < compositions.size; ++row) {
    const auto codes = codes_of(compositions, row, 3);
    composites_[pair_of(codes[0], codes[1])] = codes[2];
    let_join(codes[1]);
  }
  for (size_t row = 0; row < marks.size; ++row) {
    const auto codes = codes_of(marks, row, 2);
    properties_[codes[0]].combining_class = static_cast<uint8_t>(codes[1]);
    properties_[codes[0]].unstable = true;
  }
  // Most accented letters would be decomposed only to be composed again.
  std::vector<Unit> units;
  for (const auto& [pair, code] : composites_) {
    units.clear();
    decompose(code, units);
    compose(units);
    properties_[code].unstable = units.size() != 1 || units[0].code != code;
  }
}

void NormalForm::rewrite(const uint8_t* at, const uint8_t* end, Output& output) const {
  std::vector<Unit> units;
  while (at < end) {
    const uint8_t* stretch = skip_stable(at, end);
    if (stretch == end) return output.keep(at, end);
    if (composes_ && stretch > at) stretch = step_back(at, stretch);
    output.keep(at, stretch);

    units.clear();
    for (at = stretch; at < end;) {
      const auto [code, length] = read_character(at, end);
      if (at > stretch && !properties_[code].unstable) break;
      decompose(code, units);
      at += length;
    }
    reorder(units);
    if (composes_) compose(units);
    for (const Unit& unit : units) put(unit.code, unit.consumed, output);
  }
}

const uint8_t* NormalForm::skip_stable(const uint8_t* at, const uint8_t* end) const {
  while (at < end) {
    uint64_t eight;
    if (*at < 0x80 && end - at >= 8) {
      std::memcpy(&eight, at, 8);
      if (!(eight & 0x8080808080808080)) {
        at += 8;
        continue;
      }
      while (*at < 0x80) ++at;
    }
    const auto [code, length] = read_character(at, end);
    if (properties_[code].unstable) break;
    at += length;
  }
  return at;
}

void NormalForm::decompose(uint32_t code, std::vector<Unit>& units) const {
  const size_t first = units.size();
  const auto add = [&](uint32_t part) {
    units.push_back({part, units.size() == first, properties_[part].combining_class});
  };
  if (const uint32_t number = code - kSyllable; number < kSyllables) {
    add(kLead + number / (kVowels * kTails));
    add(kVowel + number / kTails % kVowels);
    if (number % kTails) add(kNoTail + number % kTails);
  } else if (const uint16_t index = properties_[code].decomposition) {
    for (const uint32_t part : decompositions_[index]) add(part);
  } else {
    add(code);
  }
}

void NormalForm::reorder(std::vector<Unit>& units) {
  const auto is_starter = [](const Unit& unit) { return unit.combining_class == 0; };
  for (auto run = units.begin(); run != units.end();) {
    run = std::find_if_not(run, units.end(), is_starter);
    const auto stop = std::find_if(run, units.end(), is_starter);
    if (!std::ranges::is_sorted(run, stop, {}, &Unit::combining_class)) {
      std::ranges::stable_sort(run, stop, {}, &Unit::combining_class);
    }
    run = stop;
  }
}

void NormalForm::compose(std::vector<Unit>& units) const {
  Unit* starter = nullptr;
  size_t kept = 0;
  for (const Unit unit : units) {
    if (starter && properties_[unit.code].joins_previous) {
      const Unit& last = units[kept - 1];
      const bool is_blocked = &last != starter && last.combining_class >= unit.combining_class;
      if (const uint32_t code = is_blocked ? 0 : composite(starter->code, unit.code)) {
        starter->code = code;
        starter->consumed += unit.consumed;
        continue;
      }
    }
    if (unit.combining_class == 0) starter = &units[kept];
    units[kept++] = unit;
  }
  units.resize(kept);
}

uint32_t NormalForm::composite(uint32_t first, uint32_t second) const {
  if (first - kLead < kLeads && second - kVowel < kVowels) {
    return kSyllable + ((first - kLead) * kVowels + second - kVowel) * kTails;
  }
  if (first - kSyllable < kSyllables && (first - kSyllable) % kTails == 0 &&
      second - kNoTail - 1 < kTails - 1) {
    return first + second - kNoTail;
  }
  const auto found = composites_.find(pair_of(first, second));
  return found == composites_.end() ? 0 : found->second;
}

}  // namespace isotok::text

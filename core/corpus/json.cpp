#include "corpus/json.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cstring>
#include <optional>
#include <string_view>

#include "utf8.hpp"

#if defined(__SSE2__)
#include <emmintrin.h>
#endif

namespace isotok {
namespace {

constexpr auto kMeanings = [] {
  constexpr std::string_view letters = "\"\\/bfnrt", meanings = "\"\\/\b\f\n\r\t";
  std::array<uint8_t, 256> table{};
  for (size_t i = 0; i < letters.size(); ++i) table[letters[i]] = meanings[i];
  return table;
}();

// How many of kStep bytes come before the first quote, backslash or control character.
#if defined(__SSE2__)
constexpr int kStep = 32;

int plain_bytes(const uint8_t* at) {
  uint32_t special = 0;
  for (int i = 0; i < kStep; i += 16) {
    const __m128i bytes = _mm_loadu_si128(reinterpret_cast<const __m128i*>(at + i));
    const __m128i control = _mm_cmpeq_epi8(_mm_min_epu8(bytes, _mm_set1_epi8(' ' - 1)), bytes);
    const __m128i marks = _mm_or_si128(_mm_cmpeq_epi8(bytes, _mm_set1_epi8('"')),
                                       _mm_cmpeq_epi8(bytes, _mm_set1_epi8('\\')));
    special |= static_cast<uint32_t>(_mm_movemask_epi8(_mm_or_si128(control, marks))) << i;
  }
  return std::countr_zero(special | uint64_t{1} << kStep);
}
#else
constexpr int kStep = 8;

int plain_bytes(const uint8_t* at) {
  uint64_t eight;
  std::memcpy(&eight, at, kStep);
  constexpr uint64_t kOnes = 0x0101010101010101;
  const auto below = [](uint64_t bytes, uint8_t bound) { return (bytes - kOnes * bound) & ~bytes; };
  const uint64_t special =
      below(eight ^ kOnes * '"', 1) | below(eight ^ kOnes * '\\', 1) | below(eight, ' ');
  return std::countr_zero(special & kOnes * 0x80) / 8;
}
#endif

// Reads a \uXXXX escape, and moves `at` past it.
std::optional<uint32_t> read_unit(const uint8_t*& at, const uint8_t* end) {
  if (end - at < 6 || at[0] != '\\' || at[1] != 'u') return std::nullopt;
  const char* const digits = reinterpret_cast<const char*>(at + 2);
  uint32_t unit = 0;
  if (std::from_chars(digits, digits + 4, unit, 16).ptr != digits + 4) return std::nullopt;
  at += 6;
  return unit;
}

std::optional<uint32_t> read_code_point(const uint8_t*& at, const uint8_t* end) {
  const auto first = read_unit(at, end);
  if (!first || (*first & 0xF800) != 0xD800) return first;
  const auto second = read_unit(at, end);
  if (*first >= 0xDC00 || !second || (*second & 0xFC00) != 0xDC00) return std::nullopt;
  return 0x10000 + ((*first & 0x3FF) << 10 | (*second & 0x3FF));
}

// Each method reads one part of a line, and returns false if the line must be given up.
struct Parser {
  static constexpr size_t kOffPath = SIZE_MAX;

  const Strings path;
  const bool literals;
  // Its data has room for all the lines. What lies past the last string is scratch space.
  OwnedStrings& found;
  const uint8_t *at, *const end;

  bool record(int nesting) {
    skip_spaces();
    return at < end && *at == '{' && value(0, nesting) && (skip_spaces(), at == end);
  }

  // `step` is how many keys of the path have led here.
  bool value(size_t step, int nesting) {
    if (token('[')) return nesting && array(step, nesting - 1);
    if (token('{')) return nesting && object(step, nesting - 1);
    const auto text = token('"') ? string() : literal(step);
    if (!text || step != path.size) return text && step == kOffPath;
    found.offsets.push_back(found.offsets.back() + text->size());
    return true;
  }

  bool array(size_t step, int nesting) {
    if (token(']')) return true;
    do {
      if (!value(step, nesting)) return false;
    } while (token(','));
    return token(']');
  }

  bool object(size_t step, int nesting) {
    int matches = 0;
    if (token('}')) return step == kOffPath;
    do {
      const auto key = token('"') ? string() : std::nullopt;
      const bool is_match = step < path.size && key == path[step];
      matches += is_match;
      if (!key || !token(':') || !value(is_match ? step + 1 : kOffPath, nesting)) return false;
    } while (token(','));
    return token('}') && (step == kOffPath || matches == 1);
  }

  // Copies true, false, null or a number to the scratch space.
  std::optional<std::string_view> literal(size_t step) {
    const uint8_t* const start = at;
    if (!skip("true") && !skip("false")) {
      const bool is_natural = skip("0") || digits();
      if (step == kOffPath && !(is_natural ? fraction() : skip("null") || negative())) return {};
      if (step != kOffPath && (!is_natural || at - start > 20)) return {};
    }
    if (step != kOffPath && !literals) return {};
    return scratch_to(std::copy(start, at, scratch()));
  }

  bool negative() { return skip("-") && (skip("0") || digits()) && fraction(); }

  // What may follow the whole part of a number.
  bool fraction() {
    if (skip(".") && !digits()) return false;
    if (!skip("e") && !skip("E")) return true;
    if (!skip("+")) skip("-");
    return digits();
  }

  // Decodes the rest of a string to the scratch space. Half a surrogate pair is given up.
  std::optional<std::string_view> string() {
    // A byte that is stored could alias a member, so the loop works on copies.
    const uint8_t *in = at, *const stop = end;
    uint8_t* out = scratch();
    while (in < stop) {
      // Line breaks come too irregularly to predict, so an escape of one letter takes no branch.
      while (stop - in > kStep + 2) {
        std::memcpy(out, in, kStep);
        const int plain = plain_bytes(in);
        in += plain;
        out += plain;
        const bool is_special = plain < kStep;
        const uint8_t meaning = kMeanings[in[1]] & -(in[0] == '\\');
        if (is_special > (meaning != 0)) break;
        *out = meaning;
        out += is_special;
        in += 2 * is_special;
      }
      if (*in == '"') {
        at = in + 1;
        return scratch_to(out);
      }
      if (*in >= ' ' && *in != '\\') {
        *out++ = *in++;
      } else if (*in == '\\' && stop - in > 1 && kMeanings[in[1]]) {
        *out++ = kMeanings[in[1]];
        in += 2;
      } else if (const auto code = read_code_point(in, stop)) {
        out += write_character(*code, out);
      } else {
        break;
      }
    }
    return {};
  }

  uint8_t* scratch() { return found.data.data() + found.offsets.back(); }
  std::string_view scratch_to(uint8_t* stop) {
    return {reinterpret_cast<char*>(scratch()), reinterpret_cast<char*>(stop)};
  }

  bool digits() {
    const uint8_t* const start = at;
    while (at < end && *at >= '0' && *at <= '9') ++at;
    return at > start;
  }

  void skip_spaces() {
    while (at < end && (*at == ' ' || *at == '\t' || *at == '\r' || *at == '\n')) ++at;
  }

  bool token(char mark) { return skip_spaces(), skip({&mark, 1}); }

  bool skip(std::string_view word) {
    if (end - at < std::ssize(word) || std::memcmp(at, word.data(), word.size())) return false;
    at += word.size();
    return true;
  }
};

}  // namespace

std::pair<OwnedStrings, std::vector<int64_t>> json_strings(Strings lines, Strings path, int nesting,
                                                           bool literals) {
  OwnedStrings found;
  std::vector<int64_t> rows;
  found.data.resize(lines.bytes());
  for (size_t row = 0; row < lines.size; ++row) {
    Parser parser{path, literals, found, lines.begin(row), lines.end(row)};
    if (parser.record(nesting)) rows.resize(found.size(), row);
    found.offsets.resize(rows.size() + 1);
  }
  found.data.resize(found.offsets.back());
  return {std::move(found), std::move(rows)};
}

}  // namespace isotok

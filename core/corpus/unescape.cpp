#include "corpus/unescape.hpp"

#include <array>
#include <optional>
#include <string_view>

#include "utf8.hpp"
#include "vectors.hpp"

namespace isotok {
namespace {

// What each letter means after a backslash, or 0.
constexpr auto kMeanings = [] {
  constexpr std::string_view letters = "\"\\/bfnrt", meanings = "\"\\/\b\f\n\r\t";
  std::array<uint8_t, 256> table{};
  for (size_t i = 0; i < letters.size(); ++i) table[letters[i]] = meanings[i];
  return table;
}();

// The value of each hexadecimal digit, or -1.
constexpr auto kDigits = [] {
  std::array<int8_t, 256> table{};
  table.fill(-1);
  for (int8_t i = 0; i < 16; ++i) table["0123456789abcdef"[i]] = table["0123456789ABCDEF"[i]] = i;
  return table;
}();

// The two functions below decode plain bytes and escapes of one letter, many at a time. They stop
// at anything else, or a little before `end`. The AVX2 version is there for text with many escapes,
// such as source code, where the portable version adds over 5% to the CPU time of a training run.

Unescaped decode_common(const uint8_t* in, const uint8_t* end, uint8_t* out) {
  // Line breaks come too irregularly to predict, so an escape takes no branch.
  while (end - in > 18) {
    const Bytes16 bytes = load16(in);
    std::memcpy(out, in, 16);
    const int plain = first((bytes == '"') | (bytes == '\\') | (bytes < ' '));
    in += plain;
    out += plain;
    const bool is_special = plain < 16;
    const uint8_t meaning = kMeanings[in[1]] & -(in[0] == '\\');
    if (is_special > (meaning != 0)) break;
    *out = meaning;
    out += is_special;
    in += 2 * is_special;
  }
  return {in, out};
}

#if defined(__x86_64__)
// A byte shuffle looks up 16 values, so each letter has a slot: the low nibble of (letter + 1) / 2.
// The rare \b would share the slot of the quote, and is left out.
constexpr auto kSlots = [] {
  std::array<std::array<uint8_t, 16>, 2> slots{};
  auto& [letters, meanings] = slots;
  letters.fill('n');
  for (const char letter : std::string_view("\"\\/fnrt")) {
    letters[(letter + 1) / 2 % 16] = letter;
    meanings[(letter + 1) / 2 % 16] = kMeanings[letter];
  }
  return slots;
}();

ISOTOK_VECTOR __m256i look_up(const std::array<uint8_t, 16>& table, __m256i slots) {
  const __m128i half = _mm_loadu_si128(reinterpret_cast<const __m128i*>(table.data()));
  return _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(half), slots);
}

ISOTOK_VECTOR uint64_t top_bits(__m256i bytes) {
  return static_cast<uint32_t>(_mm256_movemask_epi8(bytes));
}

// Writes those of 16 bytes that the low bits of `keep` name, and gives their end.
ISOTOK_VECTOR uint8_t* write_kept(__m128i bytes, uint64_t keep, uint8_t* out) {
  for (int half = 0; half < 2; ++half, keep >>= 8, bytes = _mm_srli_si128(bytes, 8)) {
    _mm_storeu_si64(out, _mm_shuffle_epi8(bytes, _mm_loadu_si64(kSetBits[keep & 255].data())));
    out += std::popcount(keep & 255);
  }
  return out;
}

// In a run of backslashes, every other one starts an escape.
uint64_t escape_starts(uint64_t backslashes) {
  constexpr uint64_t kEven = 0x5555555555555555;
  const uint64_t firsts = backslashes & ~(backslashes << 1);
  // Adding a run's first bit clears the run, so this keeps the runs that start at an odd place.
  const uint64_t odd_runs = (backslashes + (firsts & kEven)) & backslashes;
  return (odd_runs ^ kEven) & backslashes;
}

// Replaces the backslash of each escape with its meaning, and drops the letter after it.
ISOTOK_VECTOR Unescaped decode_common_avx2(const uint8_t* in, const uint8_t* end, uint8_t* out) {
  uint64_t starts_with_letter = 0;
  for (; end - in > 32; in += 32) {
    const __m256i bytes = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(in));
    const __m256i next = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(in + 1));
    const __m256i slots = _mm256_avg_epu8(next, _mm256_setzero_si256());
    const __m256i is_known = _mm256_cmpeq_epi8(look_up(kSlots[0], slots), next);
    const __m256i is_backslash = _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8('\\'));
    // Flipping this bit puts the quote just above the control characters.
    const __m256i flipped = _mm256_xor_si256(bytes, _mm256_set1_epi8('"' ^ ' '));
    const __m256i is_quote_or_control =
        _mm256_cmpeq_epi8(_mm256_min_epu8(flipped, _mm256_set1_epi8(' ')), flipped);

    const uint64_t starts = escape_starts(top_bits(is_backslash) & ~starts_with_letter);
    const uint64_t letters = starts << 1 | starts_with_letter;
    const uint64_t stops =
        (starts & ~top_bits(is_known)) | (top_bits(is_quote_or_control) & ~letters);
    const uint64_t keep = ~letters & ~stops & (stops - 1);
    const __m256i decoded = _mm256_blendv_epi8(bytes, look_up(kSlots[1], slots), is_backslash);
    out = write_kept(_mm256_castsi256_si128(decoded), keep, out);
    out = write_kept(_mm256_extracti128_si256(decoded, 1), keep >> 16, out);
    if (stops) return {in + std::countr_zero(stops), out};
    starts_with_letter = letters >> 32;
  }
  return {in + starts_with_letter, out};
}
#endif

auto common_decoder([[maybe_unused]] bool vector) {
#if defined(__x86_64__)
  if (vector && cpu_has_instruction_set()) return decode_common_avx2;
#endif
  return decode_common;
}

// The value of a \uXXXX escape, or a negative number.
int32_t unit_at(const uint8_t* at, const uint8_t* end) {
  if (end - at < 6 || at[0] != '\\' || at[1] != 'u') return -1;
  return kDigits[at[2]] << 12 | kDigits[at[3]] << 8 | kDigits[at[4]] << 4 | kDigits[at[5]];
}

// Reads one \uXXXX escape or a pair of them, and moves `at` past it.
std::optional<uint32_t> read_code_point(const uint8_t*& at, const uint8_t* end) {
  const int32_t high = unit_at(at, end);
  if (high < 0) return {};
  at += 6;
  if ((high & 0xF800) != 0xD800) return high;
  const int32_t low = unit_at(at, end);
  if (high >= 0xDC00 || low < 0xDC00 || low > 0xDFFF) return {};
  at += 6;
  return 0x10000 + ((high & 0x3FF) << 10 | (low & 0x3FF));
}

}  // namespace

Unescaped unescape(const uint8_t* in, const uint8_t* end, uint8_t* out, bool vector) {
  const auto decode = common_decoder(vector);
  while (in < end) {
    if (*in == '"') return {in + 1, out};
    if (*in >= ' ' && *in != '\\') {
      *out++ = *in++;
    } else if (*in == '\\' && end - in > 1 && kMeanings[in[1]]) {
      *out++ = kMeanings[in[1]];
      in += 2;
    } else if (const auto code = read_code_point(in, end)) {
      out += write_character(*code, out);
      continue;  // Another such escape is likely to follow, perhaps after a space.
    } else {
      break;
    }
    if (in < end && *in != '\\') {
      const Unescaped reached = decode(in, end, out);
      in = reached.in;
      out = reached.out;
    }
  }
  return {nullptr, out};
}

}  // namespace isotok

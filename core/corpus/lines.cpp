#include "corpus/lines.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "vectors.hpp"

#if defined(__SSE2__)
#include <emmintrin.h>
#endif

namespace isotok {
namespace {

// Bit i is set if at[i] is a line feed.
uint64_t line_feed_mask(const uint8_t* at, size_t size) {
  uint64_t mask = 0;
#if defined(__SSE2__)
  if (size == 64) {
    for (int i = 0; i < 64; i += 16) {
      const __m128i bytes = _mm_loadu_si128(reinterpret_cast<const __m128i*>(at + i));
      const uint64_t bits = _mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm_set1_epi8('\n')));
      mask |= bits << i;
    }
    return mask;
  }
#endif
  for (size_t i = 0; i < size; ++i) mask |= static_cast<uint64_t>(at[i] == '\n') << i;
  return mask;
}

template <class Visit>
void for_each_line(std::span<const uint8_t> text, Visit&& visit) {
  const std::vector<int64_t> offsets = line_offsets(text);
  for (size_t line = 0; line + 1 < offsets.size(); ++line) {
    const uint8_t* begin = text.data() + offsets[line];
    const uint8_t* end = text.data() + offsets[line + 1];
    if (end[-1] == '\n' && --end > begin && end[-1] == '\r') --end;
    visit(begin, end);
  }
}

}  // namespace

size_t count_line_feeds(std::span<const uint8_t> text) {
  // A tally of one byte, emptied before it can overflow, compiles to vector code everywhere.
  constexpr size_t kBlock = 224;
  return with_widest_vectors([text](auto*) mutable {
    size_t total = 0;
    for (; text.size() >= kBlock; text = text.subspan(kBlock)) {
      uint8_t tally = 0;
      for (const uint8_t byte : text.first<kBlock>()) tally += byte == '\n';
      total += tally;
    }
    return total + std::ranges::count(text, '\n');
  });
}

size_t end_of_lines(std::span<const uint8_t> text) {
  size_t end = text.size();
  while (end >= 16 && !any(load16(&text[end - 16]) == '\n')) end -= 16;
  while (end && text[end - 1] != '\n') --end;
  return end;
}

std::vector<int64_t> line_offsets(std::span<const uint8_t> text) {
  // Long lines, such as those of JSON Lines, are found fastest one by one.
  constexpr size_t kLongLine = 256, kTrial = 16;
  std::vector<int64_t> offsets{0};
  size_t at = 0;
  while (at < text.size() && offsets.size() <= kTrial + at / kLongLine) {
    const auto* found = static_cast<const uint8_t*>(std::memchr(&text[at], '\n', text.size() - at));
    at = found ? found + 1 - text.data() : text.size();
    offsets.push_back(at);
  }
  if (at == text.size()) return offsets;

  constexpr size_t kGroup = 4;
  size_t size = offsets.size();
  offsets.resize(size + count_line_feeds(text.subspan(at)) + kGroup);
  for (; at < text.size(); at += 64) {
    uint64_t mask = line_feed_mask(text.data() + at, std::min<size_t>(64, text.size() - at));
    // Four offsets are always written and only real ones kept, which avoids a branch per line.
    do {
      for (size_t i = 0; i < kGroup; ++i) {
        offsets[size] = at + std::countr_zero(mask | uint64_t{1} << 63) + 1;
        size += mask != 0;
        mask &= mask - 1;
      }
    } while (mask);
  }
  if (text.back() != '\n') offsets[size++] = text.size();
  offsets.resize(size);
  return offsets;
}

OwnedStrings split_lines(std::span<const uint8_t> text) {
  OwnedStrings lines;
  lines.data.reserve(text.size());
  for_each_line(text, [&](const uint8_t* begin, const uint8_t* end) {
    if (begin == end) return;
    lines.data.insert(lines.data.end(), begin, end);
    lines.close();
  });
  return lines;
}

OwnedStrings split_paragraphs(std::span<const uint8_t> text) {
  OwnedStrings paragraphs;
  paragraphs.data.reserve(text.size());
  bool is_open = false;
  for_each_line(text, [&](const uint8_t* begin, const uint8_t* end) {
    const bool is_blank =
        std::all_of(begin, end, [](uint8_t c) { return c == ' ' || c == '\t' || c == '\r'; });
    if (is_open && is_blank) paragraphs.close();
    if (is_open && !is_blank) paragraphs.data.push_back('\n');
    if (!is_blank) paragraphs.data.insert(paragraphs.data.end(), begin, end);
    is_open = !is_blank;
  });
  if (is_open) paragraphs.close();
  return paragraphs;
}

OwnedStrings unify_newlines(Strings texts) {
  OwnedStrings unified;
  unified.data.reserve(texts.bytes());
  for (size_t row = 0; row < texts.size; ++row) {
    const uint8_t* const end = texts.end(row);
    for (const uint8_t* at = texts.begin(row); at < end;) {
      const auto* found = static_cast<const uint8_t*>(std::memchr(at, '\r', end - at));
      unified.data.insert(unified.data.end(), at, found ? found : end);
      if (!found) break;
      at = found + 1;
      if (at == end || *at != '\n') unified.data.push_back('\n');
    }
    unified.close();
  }
  return unified;
}

}  // namespace isotok

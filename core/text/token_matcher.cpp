#include "text/token_matcher.hpp"

#include <cstring>

#include "vectors.hpp"

namespace isotok::text {
namespace {

constexpr ptrdiff_t kBlock = 4 * sizeof(Bytes16);
constexpr size_t kMostOpenings = 12;

// Walking the trie from every place could cost a token's length for each byte of the text. So the
// trie holds only the first characters of a long token, under this id.
constexpr uint32_t kStartsLongToken = kNoToken - 1;
constexpr size_t kLongToken = 48;

std::string_view start_of(std::string_view token) {
  size_t length = 0;
  while (length < std::min(token.size(), kLongToken)) length += character_at(token, length).length;
  return token.substr(0, length);
}

}  // namespace

TokenMatcher::TokenMatcher(Strings tokens, std::span<const uint8_t> flags, Ranges word,
                           Ranges space)
    : flags_(flags.begin(), flags.end()), word_(word), space_(space) {
  if (flags.size() != tokens.size) throw std::invalid_argument("flags for each token");
  for (size_t token = 0; token < tokens.size; ++token) {
    if (tokens.length(token) == 0) continue;
    const uint8_t* const text = tokens.begin(token);
    if (tokens[token].size() >= kLongToken) {
      tokens_.insert(start_of(tokens[token]), kStartsLongToken);
      if (!backward_) backward_.emplace(tokens);
    } else if (tokens_.find(tokens[token]) == kNoToken) {
      tokens_.insert(tokens[token], token);
    }
    const Opening opening =
        tokens.length(token) > 1 ? Opening{text[0], text[1], 0xFF} : Opening{text[0], 0, 0};
    for (unsigned second = 0; second < 256; ++second) {
      if ((second & opening.second_mask) == opening.second) opens_.set(text[0] << 8 | second);
    }
    if (openings_.size() <= kMostOpenings && !std::ranges::count(openings_, opening)) {
      openings_.push_back(opening);
    }
  }
  const auto starts_alike = [&](Opening other) { return other.first == openings_[0].first; };
  if (!openings_.empty() && std::ranges::all_of(openings_, starts_alike)) {
    first_byte_ = openings_[0].first;
  }
}

Segments TokenMatcher::split(Strings texts, std::span<const bool> exempt,
                             bool parse_special) const {
  Segments segments{{texts.offsets[0]}, {}, {}};
  for (size_t row = 0; row < texts.size; ++row) {
    const uint8_t *const begin = texts.begin(row), *const end = texts.end(row);
    const uint8_t *done = begin, *stripped_to = begin;
    const auto close = [&](const uint8_t* at, int32_t token) {
      if (at <= done) return;
      segments.offsets.push_back(at - texts.data);
      segments.tokens.push_back(token);
      segments.rows.push_back(static_cast<int64_t>(row));
      done = at;
    };
    Answers answers{begin, {}};
    for (Match match = find(exempt[row] ? end : begin, end, answers); match.token >= 0;
         match = find(match.end, end, answers)) {
      const uint8_t flags = flags_[match.token];
      if ((flags & kSpecial) && !parse_special) continue;
      if ((flags & kSingleWord) &&
          (word_.ends(begin, match.begin) || word_.starts(match.end, end))) {
        continue;
      }
      if (flags & kStripLeft) {
        close(space_.skip_back(done, match.begin), -1);
      } else if (match.begin < done) {
        // If this token starts in spaces that the previous one stripped, that one ends here.
        done = match.begin;
        segments.offsets.back() = done - texts.data;
      } else {
        close(match.begin, -1);
      }
      if (flags & kStripRight) stripped_to = space_.skip(std::max(stripped_to, match.end), end);
      close(flags & kStripRight ? stripped_to : match.end, match.token);
    }
    close(end, -1);
  }
  return segments;
}

TokenMatcher::Match TokenMatcher::find(const uint8_t* at, const uint8_t* end,
                                       Answers& answers) const {
  while (at < end) {
    if (openings_.size() <= kMostOpenings) at = skip_blocks(at, end);
    for (const uint8_t* const stop = at + std::min(kBlock, end - at); at < stop; ++at) {
      if (!opens_[*at << 8 | (at + 1 < end ? at[1] : 0)]) continue;
      if (const Match match = longest_at(at, end, answers); match.token >= 0) return match;
    }
  }
  return {end, end, -1};
}

TokenMatcher::Match TokenMatcher::longest_at(const uint8_t* at, const uint8_t* end,
                                             Answers& answers) const {
  if (at - answers.begin >= std::ssize(answers.found)) {
    uint32_t token = kNoToken, length = 0;
    const std::string_view text(reinterpret_cast<const char*>(at), end - at);
    tokens_.for_each_match(Trie::kRoot, text, 0, [&](uint32_t id, uint32_t stop) {
      token = id;
      length = stop;
    });
    if (token != kStartsLongToken) return {at, at + length, static_cast<int32_t>(token)};
    backward_->find(answers.begin = at, end, answers.found);
  }
  const auto [token, length] = answers.found[at - answers.begin];
  return {at, at + length, token};
}

// Skips stretches of the text in which no token can start.
const uint8_t* TokenMatcher::skip_blocks(const uint8_t* at, const uint8_t* end) const {
  for (; end - at > kBlock; at += kBlock) {
    if (first_byte_) {
      at = static_cast<const uint8_t*>(std::memchr(at, *first_byte_, end - at));
      if (!at) return end;
      if (end - at <= kBlock) break;
    }
    Flags16 found{};
    for (const auto [first, second, second_mask] : openings_) {
      for (ptrdiff_t i = 0; i < kBlock; i += sizeof(Bytes16)) {
        found |= (load16(at + i) == first) & ((load16(at + i + 1) & second_mask) == second);
      }
    }
    if (any(found)) break;
  }
  return at;
}

}  // namespace isotok::text

// Finding added tokens: leftmost first, then longest.
#pragma once

#include <bitset>
#include <optional>
#include <span>
#include <vector>

#include "strings.hpp"
#include "text/backward_matcher.hpp"
#include "text/character_set.hpp"
#include "trie.hpp"

namespace isotok::text {

enum TokenFlag : uint8_t { kSpecial = 1, kSingleWord = 2, kStripLeft = 4, kStripRight = 8 };

// The same bytes as the input, cut into more strings. None is empty.
struct Segments {
  std::vector<int64_t> offsets;
  std::vector<int32_t> tokens;  // -1 for plain text
  std::vector<int64_t> rows;
};

// Splits texts at their added tokens. It is immutable, so threads may share one.
class TokenMatcher {
 public:
  // An empty token is never found. Of two with the same text, the first is found.
  TokenMatcher(Strings tokens, std::span<const uint8_t> flags, Ranges word, Ranges space);

  Segments split(Strings texts, std::span<const bool> exempt, bool parse_special) const;

 private:
  struct Match {
    const uint8_t* begin;
    const uint8_t* end;
    int32_t token;
  };
  // The first two bytes of a token. One of a single byte has a mask of 0.
  struct Opening {
    uint8_t first, second, second_mask;
    bool operator==(const Opening&) const = default;
  };
  // What `backward_` has found at each place from `begin` on, in one text.
  struct Answers {
    const uint8_t* begin;
    std::vector<BackwardMatcher::Found> found;
  };

  Match find(const uint8_t* at, const uint8_t* end, Answers& answers) const;
  Match longest_at(const uint8_t* at, const uint8_t* end, Answers& answers) const;
  const uint8_t* skip_blocks(const uint8_t* at, const uint8_t* end) const;

  std::vector<uint8_t> flags_;
  CharacterSet word_, space_;
  Trie tokens_;                              // short tokens, and the starts of long ones
  std::optional<BackwardMatcher> backward_;  // all tokens, if any is long
  std::vector<Opening> openings_;            // incomplete once too many to be of use
  std::optional<uint8_t> first_byte_;        // set if all `openings_` share their first byte
  std::bitset<1 << 16> opens_;               // by first and second byte
};

}  // namespace isotok::text

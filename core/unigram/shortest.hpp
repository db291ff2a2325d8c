// The cuts of words into the fewest pieces, and what each piece saves in them.
//
// As in lattice.hpp, a text is stored as its longest piece at each position, and each piece links
// to its longest proper prefix. Here positions and lengths are in bytes. Piece 0 is one byte long,
// and stands wherever no other piece starts.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "strings.hpp"
#include "text/backward_matcher.hpp"

namespace isotok::unigram {

// Writes the longest piece at each byte of the words. The matcher's first token must be empty.
void match_longest(const text::BackwardMatcher& pieces, Strings words, std::span<uint32_t> longest);

// Words end to end, as the longest piece at each byte.
struct MatchedWords {
  std::span<const uint32_t> longest;
  std::span<const int64_t> starts, weights;
};

// Cuts use only the pieces that are kept, which must include piece 0 and all single characters.
class ShortestCuts {
 public:
  // Each piece comes after its prefixes, and is shorter than 2^16 bytes.
  ShortestCuts(std::span<const uint32_t> prefixes, std::span<const uint32_t> lengths,
               std::span<const uint8_t> kept);

  // Cuts each word into the fewest pieces, and of such cuts takes the one with the longest pieces
  // first. For a use of the n-th kept piece, adds the word's weight to `totals[2 * n]`. To the next
  // total it adds the weight times the extra pieces of the best cut without that use, if any
  // exists.
  void add_losses(MatchedWords words, std::span<int64_t> totals) const;

  // For each occurrence of a piece that is not kept, adds to `totals[piece]` the word's weight
  // times the pieces that the word would save by using it there.
  void add_gains(MatchedWords words, std::span<int64_t> totals) const;

 private:
  struct Piece {
    uint32_t prefix, length;
  };
  // Most chains of prefixes are short. Taking four at a time spares a branch that is hard to
  // predict.
  struct Chain {
    uint16_t lengths[4];  // of a kept piece and its next kept prefixes, then zeros
    uint32_t second, fifth;
  };
  struct Position;

  template <class Visit>
  void for_each_length(uint32_t chain, Visit visit) const;
  void cut(std::span<const uint32_t> longest, std::vector<Position>& positions) const;
  void find_detours(Position* at, uint32_t size) const;

  std::vector<Piece> pieces_;
  std::vector<Chain> chains_;       // one for each kept piece
  std::vector<uint32_t> chain_of_;  // for each piece, that of itself or of its longest kept prefix
};

}  // namespace isotok::unigram

// The Unigram lattice: all the ways to segment words into pieces.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace isotok::unigram {

class Pieces {
 public:
  // Probabilities are between 2^-128 and 1.
  Pieces(std::span<const uint32_t> prefixes, std::span<const uint32_t> lengths,
         std::span<const double> probabilities);

  size_t size() const { return pieces_.size(); }

  // Adds to `totals` how often each piece is expected in these words, in units of their weights.
  // Floats are added only within a word, in a fixed order. Sums across words are of integers.
  void expect(std::span<const uint32_t> longest, std::span<const int64_t> starts,
              std::span<const int64_t> weights, std::span<int64_t> totals) const;

  // For pieces `first`, `first + 1`, ..., each of which occurs at its entry in `positions`: how
  // many parts it has when cut into shorter pieces for the highest sum of `scores`.
  std::vector<uint32_t> split_sizes(std::span<const uint32_t> longest, size_t first,
                                    std::span<const uint32_t> positions,
                                    std::span<const int64_t> scores) const;

 private:
  struct Piece {
    double probability;
    uint32_t prefix;
    uint32_t length;
  };

  std::vector<Piece> pieces_;
};

}  // namespace isotok::unigram

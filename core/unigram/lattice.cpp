#include "unigram/lattice.hpp"

#include <algorithm>
#include <limits>

#include "stop.hpp"

namespace isotok::unigram {
namespace {

constexpr size_t kPrefetchDistance = 12;

// The probability of a long word is too small for a double, so it is held as value * kStep^level.
// Scaling by a power of two is exact.
constexpr double kStep = 0x1p-256;

double lowered(double value, int64_t levels) {
  return levels == 0 ? value : levels == 1 ? value * kStep : 0;
}

struct Position {
  double rest;  // the probability of the rest of the word
  int64_t level;
  double flow;  // the part of the word's weight whose segmentations have a boundary here
};

}  // namespace

Pieces::Pieces(std::span<const uint32_t> prefixes, std::span<const uint32_t> lengths,
               std::span<const double> probabilities)
    : pieces_(prefixes.size()) {
  for (size_t i = 0; i < size(); ++i) pieces_[i] = {probabilities[i], prefixes[i], lengths[i]};
}

void Pieces::expect(std::span<const uint32_t> longest, std::span<const int64_t> starts,
                    std::span<const int64_t> weights, std::span<int64_t> totals) const {
  const Piece* const pieces = pieces_.data();
  std::vector<Position> buffer;
  // Last word first, so that the backward passes read `longest` as one stream.
  for (size_t word = weights.size(); word-- > 0;) {
    const size_t start = starts[word], length = starts[word + 1] - start - 1;
    if (buffer.size() <= length) buffer.resize(length + 1);
    Position* const at = buffer.data();

    at[length] = {1, 0, 0};
    for (size_t i = length; i-- > 0;) {
      if (start + i >= kPrefetchDistance) {
        __builtin_prefetch(&pieces[longest[start + i - kPrefetchDistance]]);
      }
      heed_stop(i);
      double rest = 0;
      int64_t level = at[i + 1].level;
      uint32_t id = longest[start + i];
      do {
        const Piece& piece = pieces[id];
        const Position& end = at[i + piece.length];
        double term = piece.probability * end.rest;
        if (end.level != level) [[unlikely]] {
          const int64_t highest = std::min(level, end.level);
          rest = lowered(rest, level - highest);
          term = lowered(term, end.level - highest);
          level = highest;
        }
        rest += term;
        id = piece.prefix;
      } while (id != 0);
      if (rest < kStep) [[unlikely]] {
        rest /= kStep;
        ++level;
      }
      at[i] = {rest, level, 0};
    }

    // The word's weight flows forwards, and divides at each position as the probabilities do.
    at[0].flow = static_cast<double>(weights[word]);
    for (size_t i = 0; i < length; ++i) {
      heed_stop(i);
      if (at[i].flow < 1) continue;
      const double share = at[i].flow / at[i].rest;
      uint32_t id = longest[start + i];
      do {
        const Piece& piece = pieces[id];
        Position& end = at[i + piece.length];
        double flow = share * (piece.probability * end.rest);
        if (end.level != at[i].level) [[unlikely]] {
          flow = end.level < at[i].level ? flow / kStep : lowered(flow, end.level - at[i].level);
        }
        end.flow += flow;
        totals[id] += static_cast<int64_t>(flow);
        id = piece.prefix;
      } while (id != 0);
    }
  }
}

std::vector<uint32_t> Pieces::split_sizes(std::span<const uint32_t> longest, size_t first,
                                          std::span<const uint32_t> positions,
                                          std::span<const int64_t> scores) const {
  struct Best {
    int64_t score;
    uint32_t parts;
  };
  std::vector<uint32_t> sizes(positions.size());
  std::vector<Best> best;
  for (size_t row = 0; row < positions.size(); ++row) {
    if (row + kPrefetchDistance < positions.size()) {
      __builtin_prefetch(&longest[positions[row + kPrefetchDistance]]);
    }
    const size_t whole = first + row, length = pieces_[whole].length;
    best.assign(length + 1, {std::numeric_limits<int64_t>::min(), 0});
    best[length].score = 0;
    for (size_t i = length; i-- > 0;) {
      for (uint32_t id = longest[positions[row] + i]; id != 0; id = pieces_[id].prefix) {
        const size_t end = i + pieces_[id].length;
        if (end > length || id == whole) continue;
        const int64_t score = scores[id] + best[end].score;
        if (score > best[i].score) best[i] = {score, best[end].parts + 1};
      }
    }
    sizes[row] = best[0].parts;
  }
  return sizes;
}

}  // namespace isotok::unigram

// A Bloom filter of the pairs that have had a list of positions since the last indexing.
#pragma once

#include <algorithm>

#include "merge/message.hpp"

namespace isotok {

// Merging (a, b) into t turns some (x, a) into (x, t). If (x, a) never reached the floor, neither
// pair matters, and x need not be tallied or reported. That holds for most neighbours.
//
// Each token has a row of bits for each side, with one bit for each neighbour. The rows overlap at
// random, and one merge reads only two of them. Which other neighbours pass differs from shard to
// shard, so the summed count of one below the floor may be too low.
class ListedPairs {
 public:
  struct Row {
    const uint8_t* bits;
    bool may_have(uint32_t neighbour) const { return bits[neighbour / 8] >> neighbour % 8 & 1; }
  };

  ListedPairs(size_t tokens, size_t symbols)
      : starts_(std::min(kBytesPerToken * tokens, symbols)), bits_(starts_ + tokens / 8 + 1) {
    bits_.touch();
  }

  void add(Pair pair) {
    bits_[start(kLeft, pair.right) + pair.left / 8] |= 1 << pair.left % 8;
    bits_[start(kRight, pair.left) + pair.right / 8] |= 1 << pair.right % 8;
  }

  Row row(Side side, uint32_t token) const { return {&bits_[start(side, token)]}; }

 private:
  static constexpr size_t kBytesPerToken = 32;

  size_t start(Side side, uint32_t token) const {
    return static_cast<unsigned __int128>(hash_of({side, token}, 0)) * starts_ >> 64;
  }

  size_t starts_;
  Pages<uint8_t> bits_;
};

}  // namespace isotok

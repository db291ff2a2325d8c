// A counting filter that rules out most pairs below the floor, in about a byte for each position.
#pragma once

#include <algorithm>
#include <bit>

#include "pair_map.hpp"

namespace isotok {

// Pairs are hashed to cells, and a cell is full once its pairs together reach the floor. Weights
// are rounded up, so no pair that reaches the floor alone is missed. Threads may add at the same
// time.
class Sieve {
 public:
  Sieve(size_t positions, uint64_t floor)
      : cells_(std::bit_ceil(positions)),
        shift_(64 - std::countr_zero(cells_.size())),
        grain_((floor - 1) / UINT8_MAX + 1),
        full_((floor - 1) / grain_ + 1) {
    cells_.touch();
  }

  uint8_t share_of(uint64_t weight) const {
    return std::min<uint64_t>((weight - 1) / grain_ + 1, full_);
  }

  void add(Pair pair, uint8_t share) {
    // These built-ins stand for std::atomic_ref, which libc++ lacks before version 19.
    uint8_t* const level = &cell(pair);
    uint8_t seen = __atomic_load_n(level, __ATOMIC_RELAXED);
    while (seen < full_ &&
           !__atomic_compare_exchange_n(level, &seen, std::min<int>(seen + share, full_),
                                        /*weak=*/true, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
    }
  }

  // False only for a pair below the floor.
  bool passes(Pair pair) const { return cell(pair) == full_; }
  [[gnu::always_inline]] void prefetch(Pair pair) const { __builtin_prefetch(&cell(pair)); }

 private:
  uint8_t& cell(Pair pair) const { return cells_[hash_of(pair, shift_)]; }

  Pages<uint8_t> cells_;
  int shift_;
  uint64_t grain_;
  uint8_t full_;
};

}  // namespace isotok

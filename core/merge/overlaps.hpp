// For each token, the highest count among the pairs that it ends, and among those that it starts.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "merge/candidates.hpp"

namespace isotok {

// Merging (a, b) into t changes only the overlapping pairs (x, a) and (b, y). It makes only (x, t)
// and (t, y), each from one overlapping pair. So a pair that counts more than all overlapping pairs
// keeps its count and its lead, and can be chosen before the merge is applied.
class Overlaps {
 public:
  explicit Overlaps(size_t tokens) { heaps_.fill(std::vector<Heap>(tokens)); }

  void add(Pair pair, uint64_t count) {
    push(heaps_[kLeft][pair.right], pair.left, count);
    push(heaps_[kRight][pair.left], pair.right, count);
  }

  // A close bound on the counts of the pairs that overlap this one. `pairs` has the true counts.
  uint64_t highest(Pair pair, const PairCounts& pairs) {
    const float bound = std::max(top(kLeft, pair.left, pairs), top(kRight, pair.right, pairs));
    return bound < 0x1p64f ? static_cast<uint64_t>(bound) : UINT64_MAX;
  }

 private:
  struct Entry {
    float bound;  // half the size of a count; since counts only fall, it stays a bound
    uint32_t neighbour;
    bool operator<(const Entry& other) const { return bound < other.bound; }
  };
  using Heap = std::vector<Entry>;

  // The count, rounded up to the 24 bits that a float holds exactly.
  static float bound_of(uint64_t count) {
    if (count < 1 << 24) return count;
    const int shift = std::bit_width(count) - 24;
    return std::ldexp(static_cast<float>((count >> shift) + 1), shift);
  }

  static void push(Heap& heap, uint32_t neighbour, uint64_t count) {
    heap.push_back({bound_of(count), neighbour});
    std::push_heap(heap.begin(), heap.end());
  }

  float top(Side side, uint32_t token, const PairCounts& pairs) {
    Heap& heap = heaps_[side][token];
    while (!heap.empty()) {
      const Entry first = heap[0];
      for (size_t i = 1; i < std::min<size_t>(heap.size(), 3); ++i) {
        pairs.prefetch(on(side, heap[i].neighbour, token));
      }
      const PairCount* entry = pairs.find(on(side, first.neighbour, token));
      if (entry && entry->early) entry = nullptr;  // It no longer occurs.
      if (entry && bound_of(entry->count) == first.bound) return first.bound;
      std::pop_heap(heap.begin(), heap.end());
      heap.pop_back();
      if (entry) push(heap, first.neighbour, entry->count);
    }
    return 0;
  }

  std::array<std::vector<Heap>, 2> heaps_;  // by the side of the token on which a pair lies
};

}  // namespace isotok

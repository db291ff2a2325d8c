// For each token, the highest count among the pairs that it ends, and among those that it starts.
#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "merge/candidates.hpp"

namespace isotok {

// Merging (a, b) into t changes only the pairs (x, a) and (b, y), which overlap it, and makes only
// (x, t) and (t, y), each from one of those. Any pair that counts more than they all do thus keeps
// its count and its lead, which is known without applying the merge.
class Overlaps {
 public:
  explicit Overlaps(size_t tokens) { heaps_.fill(std::vector<Heap>(tokens)); }

  void add(Candidate candidate) {
    push(heaps_[kLeft][candidate.pair.right], candidate);
    push(heaps_[kRight][candidate.pair.left], candidate);
  }

  // The highest count of a pair that overlaps this one. `pairs` has the true counts.
  uint64_t highest(Pair pair, const PairCounts& pairs) {
    return std::max(top(heaps_[kLeft][pair.left], pairs), top(heaps_[kRight][pair.right], pairs));
  }

 private:
  using Heap = std::vector<Candidate>;  // by an upper bound, since counts only fall

  static void push(Heap& heap, Candidate candidate) {
    heap.push_back(candidate);
    std::ranges::push_heap(heap, {}, &Candidate::count);
  }

  static uint64_t top(Heap& heap, const PairCounts& pairs) {
    while (!heap.empty()) {
      const PairCount* const entry = pairs.find(heap[0].pair);
      if (entry && entry->count == heap[0].count) return entry->count;
      std::ranges::pop_heap(heap, {}, &Candidate::count);
      heap.pop_back();
      if (entry) push(heap, {entry->count, entry->pair});
    }
    return 0;
  }

  std::array<std::vector<Heap>, 2> heaps_;  // by the side of the token on which a pair lies
};

}  // namespace isotok

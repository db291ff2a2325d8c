// A priority queue of pairs. Counts only fall, so a pair is filed under an upper bound of its
// count.
#pragma once

#include <algorithm>
#include <bit>
#include <vector>

#include "merge/merger.hpp"

namespace isotok {

struct PairCount {
  Pair pair;
  uint64_t count;
  uint32_t list;       // the number under which each shard keeps the pair's positions
  uint32_t early = 0;  // the pair's token if it was merged before its turn. Its count then stays.
};

using PairCounts = PairMap<PairCount>;

// A band is a range of counts. There are sixteen between each power of two and the next.
inline size_t band_of(uint64_t count) {
  const int shift = std::max<int>(std::bit_width(count), 5) - 5;
  return 16 * shift + (count >> shift);
}

// Most pairs are never popped. So only the top band of counts is a heap, and the rest is unsorted.
class Candidates {
 public:
  explicit Candidates(const TieOrder& order) : worse_{order} {}

  void clear() {
    heap_.clear();
    waiting_.assign(band_of(UINT64_MAX) + 1, {});
  }

  void push(Candidate candidate) {
    if (const size_t band = band_of(candidate.count); band < waiting_.size()) {
      return waiting_[band].push_back(candidate.pair);
    }
    heap_.push_back(candidate);
    std::push_heap(heap_.begin(), heap_.end(), worse_);
  }

  // Removes the best pair. `pairs` has the true counts, and lacks the pairs that no longer occur.
  PairCount* pop(const PairCounts& pairs) {
    while (!heap_.empty() || !waiting_.empty()) {
      if (heap_.empty()) {
        open_next_band(pairs);
        continue;
      }
      std::pop_heap(heap_.begin(), heap_.end(), worse_);
      const Candidate best = heap_.back();
      heap_.pop_back();
      if (!heap_.empty()) pairs.prefetch(heap_[0].pair);
      PairCount* const entry = pairs.find(best.pair);
      if (!entry) continue;
      if (entry->count == best.count) return entry;
      push({entry->count, best.pair});
    }
    return nullptr;
  }

 private:
  static constexpr size_t kLookAhead = 16;

  void open_next_band(const PairCounts& pairs) {
    const std::vector<Pair> band = std::move(waiting_.back());
    waiting_.pop_back();
    for (size_t i = 0; i < band.size(); ++i) {
      pairs.prefetch(band[std::min(i + kLookAhead, band.size() - 1)]);
      if (const auto* entry = pairs.find(band[i])) push({entry->count, band[i]});
    }
  }

  Worse worse_;
  std::vector<Candidate> heap_;
  std::vector<std::vector<Pair>> waiting_;
};

}  // namespace isotok

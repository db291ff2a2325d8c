// The bookkeeping of BPE. Which pairs to merge, and what to call the result, is up to the caller.
#pragma once

#include <memory>
#include <optional>
#include <span>

#include "merge/tie_order.hpp"
#include "merge/units.hpp"
#include "pair_map.hpp"

namespace isotok {

struct Candidate {
  uint64_t count;
  Pair pair;
};

// Orders pairs by count, and equal counts by their left and then their right token.
struct Worse {
  bool operator()(const Candidate& a, const Candidate& b) const {
    if (a.count != b.count) return a.count < b.count;
    if (a.pair.left != b.pair.left) return order.before(b.pair.left, a.pair.left);
    return order.before(b.pair.right, a.pair.right);
  }
  const TieOrder& order;
};

// Holds words as tokens, and the counts of their pairs. The floor is the least count that a pair
// needs to be indexed. A pair gains occurrences only in the merge that makes its newer token, so
// one below the floor can never rise above it. A new merger knows no pairs until it is indexed.
class Merger {
 public:
  struct Setup {
    std::span<const uint64_t> counts;
    const TieOrder& order;  // must outlive the merger, and hold every token in use
    uint32_t capacity;      // above every id to come
    size_t threads;
    bool reuses_tokens = false;  // see WordMerger
  };

  static std::unique_ptr<Merger> of_words(Strings words, UnitTokens units, const Setup& setup);
  // Word i is ids[first[i], first[i + 1]). An id that the order lacks joins no pair.
  static std::unique_ptr<Merger> of_ids(std::span<const uint32_t> ids,
                                        std::span<const int64_t> first, const Setup& setup);
  virtual ~Merger() = default;

  // Finds all pairs afresh, those already popped too.
  virtual void index(uint64_t floor) = 0;
  // The best pair not yet popped: by count, then by the order of its left and right tokens.
  virtual std::optional<Candidate> pop() = 0;
  // Undoes the last pop, which gave a pair. No merge may have come between.
  virtual void put_back() = 0;
  // Replaces an indexed pair, left to right, by a token that has not been used yet.
  virtual void merge(Pair pair, uint32_t token) = 0;
  // The number of tokens in all words, each as often as its word counts.
  virtual uint64_t total() const = 0;
};

}  // namespace isotok

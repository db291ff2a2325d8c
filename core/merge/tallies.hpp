// How often each pair occurs, in a hash map or in a square array, with the cursor of its list.
#pragma once

#include <algorithm>
#include <span>

#include "merge/cursors.hpp"
#include "pair_map.hpp"
#include "vectors.hpp"

namespace isotok {

struct Occurrences {
  uint64_t count;
  uint64_t positions;
};

struct NumberedPair {
  Pair pair;
  uint32_t number;
  bool used;
};

// Distinct pairs, each with its place among those given.
struct PairSet : PairMap<NumberedPair, &NumberedPair::used> {
  explicit PairSet(std::span<const Pair> pairs) {
    for (uint32_t i = 0; i < pairs.size(); ++i) find_or_add(pairs[i]) = {pairs[i], i, true};
  }
  bool passes(Pair pair) const { return find(pair); }
};

class SparseTallies {
 public:
  [[gnu::always_inline]] void prefetch(Pair pair) const { tallies_.prefetch(pair); }
  void add(Pair pair, uint64_t weight) {
    Tally& tally = tallies_.find_or_add(pair);
    tally.count += weight;
    ++tally.positions;
  }
  Occurrences occurrences(Pair pair) const {
    const Tally* const tally = tallies_.find(pair);
    return tally ? Occurrences{tally->count, tally->positions} : Occurrences{};
  }
  ListCursor* cursor(Pair pair) const {
    Tally* const tally = tallies_.find(pair);
    return tally ? &tally->cursor : nullptr;
  }
  template <class Visit>
  void each_pair(Visit visit) const {
    tallies_.for_each([&](const Tally& tally) { visit(tally.pair); });
  }

 private:
  struct Tally {
    Pair pair;
    uint64_t count;
    ListCursor cursor;
    uint32_t positions;
  };

  PairMap<Tally> tallies_;
};

// Tallies in a square array, for when there are few tokens. The last row and the last column belong
// to the separator, and are not read.
class DenseTallies {
 public:
  static bool suit(size_t tokens, size_t symbols) {
    return tokens <= 256 || (tokens <= 1024 && 32 * tokens * tokens <= symbols);
  }

  explicit DenseTallies(uint32_t tokens)
      : tokens_(tokens), occurrences_(cell({tokens, tokens}) + 1), cursors_(occurrences_.size()) {}

  // Writes the cell of the pair at each of some positions. It is a pass of its own, since it can be
  // vectorized.
  template <class Symbol>
  void find_cells(const Symbol* slots, size_t positions, uint32_t* cells) const {
    with_widest_vectors([=, tokens = Symbol(tokens_)](auto*) {
      for (size_t i = 0; i < positions; ++i) {
        const Symbol left = slots[i], right = slots[i + 1], last = tokens;
        cells[i] = (left < last ? left : last) * (last + 1u) + (right < last ? right : last);
      }
    });
  }
  Occurrences* occurrences_by_cell() const { return occurrences_.begin(); }
  ListCursor* cursors_by_cell() const { return cursors_.begin(); }

  Occurrences occurrences(Pair pair) const {
    return std::max(pair.left, pair.right) < tokens_ ? occurrences_[cell(pair)] : Occurrences{};
  }
  ListCursor* cursor(Pair pair) const { return &cursors_[cell(pair)]; }
  template <class Visit>
  void each_pair(Visit visit) const {
    for (uint32_t left = 0; left < tokens_; ++left) {
      for (uint32_t right = 0; right < tokens_; ++right) {
        if (occurrences({left, right}).count) visit({left, right});
      }
    }
  }

 private:
  size_t cell(Pair pair) const {
    return std::min<size_t>(pair.left, tokens_) * (tokens_ + 1) +
           std::min<size_t>(pair.right, tokens_);
  }

  uint32_t tokens_;
  Pages<Occurrences> occurrences_;
  Pages<ListCursor> cursors_;
};

}  // namespace isotok

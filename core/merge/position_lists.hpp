// The positions at which each indexed pair occurs, under the list number that the merger gave it.
#pragma once

#include <optional>

#include "merge/indexer.hpp"
#include "merge/list_pool.hpp"
#include "merge/listed_pairs.hpp"

namespace isotok {

// Positions ascend. Later merges make some of them stale, so each is checked when it is used.
template <class Symbol>
class PositionLists {
 public:
  // Each token must take one slot, and have an id below `tokens`.
  PositionLists(const Symbols<Symbol>& symbols, size_t tokens)
      : indexer_(std::in_place, symbols, tokens), listed_(symbols.separator + 1, symbols.size) {}

  // The indexer, which exists only until `index` is called.
  Indexer<Symbol>& indexer() { return indexer_.value(); }

  // Numbers the pairs from 0, and returns their counts. It can be called only once.
  std::vector<Occurrences> index(std::span<const Pair> pairs) {
    std::vector<Occurrences> found = indexer_.value().count(pairs);
    lists_.resize(pairs.size());
    size_t positions = 0;
    for (const Occurrences& own : found) positions += own.positions;
    pool_.reserve(positions + positions / 8);
    for (size_t list = 0; list < pairs.size(); ++list) {
      if (const size_t size = found[list].positions) {
        lists_[list] = {pool_.take(size), size};
        indexer_->route(pairs[list], lists_[list].data());
      }
    }
    if (!pairs.empty()) indexer_->write_positions();
    indexer_.reset();
    for (const Pair pair : pairs) listed_.add(pair);
    return found;
  }

  // Removes a list, and returns its positions. They stay valid until the caller gives them back.
  std::span<uint32_t> take(uint32_t list) { return std::exchange(lists_.at(list), {}); }
  void give_back(std::span<uint32_t> positions) { pool_.give_back(positions); }
  void drop(uint32_t list) {
    if (list < lists_.size()) give_back(take(list));
  }

  // Allocates a list. The caller writes the positions.
  uint32_t* make(uint32_t list, Pair pair, size_t size) {
    listed_.add(pair);
    if (list >= lists_.size()) lists_.resize(list + 1);
    lists_[list] = {size ? pool_.take(size) : nullptr, size};
    return lists_[list].data();
  }

  [[gnu::always_inline]] void prefetch(uint32_t list) const {
    if (list < lists_.size()) __builtin_prefetch(&lists_[list]);
  }
  const ListedPairs& listed() const { return listed_; }

 private:
  std::optional<Indexer<Symbol>> indexer_;
  std::vector<std::span<uint32_t>> lists_;
  ListPool pool_;
  ListedPairs listed_;
};

}  // namespace isotok

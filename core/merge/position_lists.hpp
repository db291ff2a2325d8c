// Where each indexed pair occurs, under the number that the merger gave it.
#pragma once

#include <numeric>
#include <optional>

#include "merge/indexer.hpp"
#include "merge/listed_pairs.hpp"

namespace isotok {

// Positions ascend. Later merges make some of them stale, so each is checked when it is used.
template <class Symbol>
class PositionLists {
 public:
  // The symbols have one slot each, and ids below `tokens`.
  PositionLists(const Symbols<Symbol>& symbols, size_t tokens)
      : symbols_(symbols),
        indexer_(std::in_place, symbols, tokens),
        listed_(symbols.separator + 1, symbols.size) {}

  template <class Visit>
  void survey(uint64_t floor, Visit visit) {
    indexer_.value().survey(floor, visit);
  }

  // Numbers the pairs from 0, and returns their counts. It can be called only once.
  //
  // By the time that the rarer pairs of a small alphabet are merged, most of their occurrences have
  // gone into other tokens. If they are deferred until then, one more pass saves a quarter of the
  // memory.
  std::vector<Occurrences> index(std::span<const Pair> pairs, bool may_defer) {
    const std::vector<Occurrences> found = indexer_.value().count(pairs);
    for (const Pair pair : pairs) listed_.add(pair);
    lists_.resize(pairs.size());
    deferred_.assign(pairs.begin(), pairs.end());
    std::vector<uint32_t> numbers(pairs.size());
    std::iota(numbers.begin(), numbers.end(), 0);
    if (may_defer && indexer_->is_dense()) {
      std::sort(numbers.begin(), numbers.end(),
                [&](uint32_t a, uint32_t b) { return found[a].count > found[b].count; });
      size_t now = 0;
      for (size_t positions = 0; now < numbers.size() && positions < symbols_.size / 2; ++now) {
        positions += found[numbers[now]].positions;
      }
      numbers.resize(now);
    }
    fill(numbers);
    if (numbers.size() == pairs.size()) deferred_ = {};
    return found;
  }

  // Valid until the list is dropped or made again.
  std::span<uint32_t> at(uint32_t list) {
    if (list < deferred_.size() && deferred_[list]) fill_deferred();
    return lists_.at(list);
  }

  // The caller writes the positions, and gives them back.
  uint32_t* make(uint32_t list, Pair pair, size_t size) {
    listed_.add(pair);
    if (list >= lists_.size()) lists_.resize(list + 1);
    lists_[list] = {size ? pool_.take(size) : nullptr, size};
    return lists_[list].data();
  }

  void drop(uint32_t list) {
    if (list < lists_.size()) give_back(std::exchange(lists_[list], {}));
    if (list < deferred_.size()) deferred_[list].reset();
  }

  // The list is gone, but its memory is not used again before it is given back.
  void forget(uint32_t list) { lists_[list] = {}; }
  void give_back(std::span<uint32_t> positions) { pool_.give_back(positions); }

  void prefetch(uint32_t list) const {
    if (list < lists_.size()) __builtin_prefetch(&lists_[list]);
  }
  ListedPairs& listed() { return listed_; }

 private:
  void fill(std::span<const uint32_t> numbers) {
    std::vector<Pair> pairs;
    for (const uint32_t list : numbers) pairs.push_back(*std::exchange(deferred_[list], {}));
    const auto filled = indexer_->list(pairs, pool_);
    for (size_t i = 0; i < numbers.size(); ++i) lists_[numbers[i]] = filled[i];
    indexer_.reset();
  }

  void fill_deferred() {
    std::vector<uint32_t> numbers;
    for (uint32_t list = 0; list < deferred_.size(); ++list) {
      if (deferred_[list]) numbers.push_back(list);
    }
    indexer_.emplace(symbols_, DenseTallies::kTokens);
    fill(numbers);
    deferred_ = {};
  }

  const Symbols<Symbol>& symbols_;
  std::optional<Indexer<Symbol>> indexer_;
  std::vector<std::span<uint32_t>> lists_;
  std::vector<std::optional<Pair>> deferred_;  // by list, while its positions are still to be found
  ListPool pool_;
  ListedPairs listed_;
};

}  // namespace isotok

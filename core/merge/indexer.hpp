// Finds the frequent pairs of some symbols, and the positions at which given pairs start.
#pragma once

#include <array>
#include <memory>
#include <variant>

#include "in_groups.hpp"
#include "merge/list_pool.hpp"
#include "merge/sieve.hpp"
#include "merge/symbols.hpp"
#include "merge/tallies.hpp"
#include "stop.hpp"

namespace isotok {

// Each token must take one slot, and have an id below `tokens`. The symbols must not change while
// the indexer exists.
template <class Symbol>
class Indexer {
 public:
  Indexer(const Symbols<Symbol>& symbols, size_t tokens) : symbols_(symbols) {
    if (DenseTallies::suit(tokens, symbols.size)) tally(DenseTallies(tokens), All());
  }

  // Whether every pair has been tallied.
  bool is_complete() const { return complete_; }

  // Adds every pair to the sieve. With many tokens, nearly all pairs are rare, and tallying them
  // all would take most of the memory.
  void sift(Sieve& sieve) const {
    walk([&, last = uint64_t{0}, share = uint8_t{0}](uint32_t, uint64_t weight, auto coming,
                                                     auto... pairs) mutable {
      if (std::exchange(last, weight) != weight) share = sieve.share_of(weight);
      for (const Pair pair : coming) sieve.prefetch(pair);
      (sieve.add(pairs, share), ...);
    });
  }

  // Tallies the pairs that pass the sieve, or all pairs if there is no sieve.
  void tally_passing(std::shared_ptr<const Sieve> sieve) {
    if (complete_) return;
    sieve ? tally(SparseTallies(), *sieve) : tally(SparseTallies(), All());
    sieve_ = std::move(sieve);
  }

  // Visits each pair that has been tallied.
  template <class Visit>
  void each_pair(Visit visit) const {
    const auto if_inside = [&](Pair pair) {
      if (pair.left != symbols_.separator && pair.right != symbols_.separator) visit(pair);
    };
    std::visit([&](const auto& tallies) { tallies.each_pair(if_inside); }, tallies_);
  }

  Occurrences find(Pair pair) const {
    return std::visit([&](const auto& tallies) { return tallies.occurrences(pair); }, tallies_);
  }

  std::vector<Occurrences> count(std::span<const Pair> pairs) {
    // The sieve may have ruled out a pair that is frequent only in other shards.
    const auto is_tallied = [&](Pair pair) {
      return complete_ || (sieve_ && sieve_->passes(pair));
    };
    const bool has_all = std::all_of(pairs.begin(), pairs.end(), is_tallied);
    sieve_ = nullptr;
    if (!has_all) tally(SparseTallies(), PairSet(pairs));
    std::vector<Occurrences> found;
    for (const Pair pair : pairs) found.push_back(find(pair));
    return found;
  }

  // Where the pair's next position will be written. The pair must have been counted, and must
  // occur.
  void*& cursor(Pair pair) {
    return *std::visit([&](const auto& tallies) { return tallies.cursor(pair); }, tallies_);
  }

  // Writes each position at the cursor of its pair.
  void write_positions() {
    std::visit([&](const auto& tallies) { fill(tallies); }, tallies_);
  }

 private:
  static constexpr uint32_t kLookAhead = 24, kBetweenChecks = 1 << 20;

  struct All {
    void prefetch(Pair) const {}
    bool passes(Pair) const { return true; }
  };

  // Walks over the positions, and calls visit(position, weight, coming, pairs...). `pairs` are a
  // few pairs of equal weight from that position on. `coming` has as many later pairs, to prefetch.
  template <class Visit>
  void walk(Visit visit) const {
    const Symbol* const slots = symbols_.slots.begin();
    const uint32_t stop = symbols_.size - 1;
    for (uint32_t at = 1; at < stop;) {
      const Weights::Run run = symbols_.weights.run_at(at);
      const uint32_t end = at + std::min(std::min(stop, run.end) - at, kBetweenChecks);
      if (at / kBetweenChecks != end / kBetweenChecks) StopFlag::check();
      in_groups<8>(at, end, [&]<size_t... i>(size_t first, std::index_sequence<i...>) {
        const size_t ahead = std::min(first + kLookAhead, stop - sizeof...(i));
        visit(first, run.weight, std::array{Pair{slots[ahead + i], slots[ahead + i + 1]}...},
              Pair{slots[first + i], slots[first + i + 1]}...);
      });
      at = end;
    }
  }

  template <class Tallies, class Filter>
  void tally(Tallies tallies, const Filter& filter) {
    tallies_ = {};
    complete_ = std::is_same_v<Filter, All>;
    walk([&](uint32_t, uint64_t weight, auto coming, auto... pairs) {
      for (const Pair pair : coming) filter.prefetch(pair), tallies.prefetch(pair);
      ((filter.passes(pairs) ? tallies.add(pairs, weight) : void()), ...);
    });
    tallies_ = std::move(tallies);
  }

  template <class Tallies>
  void fill(const Tallies& tallies) const {
    uint32_t unwanted;
    const auto write = [&](uint32_t at, uint64_t, auto coming, auto... pairs) {
      for (const Pair pair : coming) tallies.prefetch(pair);
      const auto place_of = [&](Pair pair) {
        void** const cursor = tallies.cursor(pair);
        return Tallies::kHasAll || cursor ? advance(*cursor, unwanted) : &unwanted;
      };
      const std::array places{place_of(pairs)...};
#pragma GCC unroll 8
      for (uint32_t* const place : places) {
        *place = at++;
        __builtin_prefetch(reinterpret_cast<void*>(reinterpret_cast<uintptr_t>(place) + 64), 1);
      }
    };
    walk(write);
  }

  const Symbols<Symbol>& symbols_;
  std::variant<SparseTallies, DenseTallies> tallies_;
  std::shared_ptr<const Sieve> sieve_;
  bool complete_ = false;
};

}  // namespace isotok

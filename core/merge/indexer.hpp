// Finds the frequent pairs of some symbols, and the positions at which given pairs start.
#pragma once

#include <array>
#include <memory>
#include <variant>

#include "in_groups.hpp"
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
    if (DenseTallies::suit(tokens, symbols.size)) tally_all(DenseTallies(tokens));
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
    sieve ? tally(*sieve) : tally(All());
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
    if (!has_all) tally(PairSet(pairs));
    std::vector<Occurrences> found;
    for (const Pair pair : pairs) found.push_back(find(pair));
    return found;
  }

  // Names the list for a pair's positions. The pair must have been counted, and must occur.
  void route(Pair pair, uint32_t* list) {
    std::visit([&](const auto& tallies) { *tallies.cursor(pair) = cursors_.at(list); }, tallies_);
  }

  // Writes each position into the list of its pair.
  void write_positions() {
    std::visit([&](const auto& tallies) { fill(tallies); }, tallies_);
  }

 private:
  static constexpr uint32_t kLookAhead = 24, kCellsAtOnce = 512, kBetweenChecks = 1 << 20;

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

  // Walks over the positions, and calls visit(position, weight, cells) for runs of equal weight.
  template <class Visit>
  void walk_cells(const DenseTallies& tallies, Visit visit) const {
    uint32_t cells[kCellsAtOnce];
    for (uint32_t at = 1, stop = symbols_.size - 1; at < stop;) {
      const Weights::Run run = symbols_.weights.run_at(at);
      const uint32_t size = std::min<uint32_t>(std::min(stop, run.end) - at, kCellsAtOnce);
      if (at / kBetweenChecks != (at + size) / kBetweenChecks) StopFlag::check();
      tallies.find_cells(&symbols_.slots[at], size, cells);
      visit(at, run.weight, std::span(cells, size));
      at += size;
    }
  }

  void tally_all(DenseTallies tallies) {
    walk_cells(
        tallies, [all = tallies.occurrences_by_cell()](uint32_t, uint64_t weight, auto cells) {
          in_groups<8>(0, cells.size(), [&]<size_t... i>(size_t first, std::index_sequence<i...>) {
            const std::array own{all + cells[first + i]...};
            ((*own[i] = {own[i]->count + weight, own[i]->positions + 1}), ...);
          });
        });
    tallies_ = std::move(tallies);
    complete_ = true;
  }

  template <class Filter>
  void tally(const Filter& filter) {
    SparseTallies tallies;
    tallies_ = {};
    complete_ = std::is_same_v<Filter, All>;
    walk([&](uint32_t, uint64_t weight, auto coming, auto... pairs) {
      for (const Pair pair : coming) filter.prefetch(pair), tallies.prefetch(pair);
      ((filter.passes(pairs) ? tallies.add(pairs, weight) : void()), ...);
    });
    tallies_ = std::move(tallies);
  }

  void fill(const SparseTallies& tallies) {
    ListCursor no_list = 0;
    walk([&](uint32_t at, uint64_t, auto coming, auto... pairs) {
      for (const Pair pair : coming) tallies.prefetch(pair);
      const auto cursor_of = [&](Pair pair) {
        ListCursor* const cursor = tallies.cursor(pair);
        return cursor ? cursor : &no_list;
      };
      write(at, std::array{cursors_.advance(*cursor_of(pairs))...});
    });
  }

  // The places are found in a pass of their own, so that no cursor waits for a position's store.
  void fill(const DenseTallies& tallies) {
    walk_cells(tallies, [&, all = tallies.cursors_by_cell()](uint32_t at, uint64_t, auto cells) {
      uint32_t* places[kCellsAtOnce];
      in_groups<8>(0, cells.size(), [&]<size_t... i>(size_t first, std::index_sequence<i...>) {
        const std::array own{all + cells[first + i]...};
        ((places[first + i] = cursors_.advance(*own[i])), ...);
      });
      in_groups<8>(0, cells.size(), [&]<size_t... i>(size_t first, std::index_sequence<i...>) {
        write(at + first, std::array{places[first + i]...});
      });
    });
  }

  // Writes consecutive positions, each to its place.
  [[gnu::always_inline]] static void write(uint32_t at, const auto& places) {
#pragma GCC unroll 8
    for (uint32_t* const place : places) {
      *place = at++;
      __builtin_prefetch(reinterpret_cast<void*>(reinterpret_cast<uintptr_t>(place) + 64), 1);
    }
  }

  const Symbols<Symbol>& symbols_;
  std::variant<SparseTallies, DenseTallies> tallies_;
  std::shared_ptr<const Sieve> sieve_;
  bool complete_ = false;
  ListCursors cursors_;
};

}  // namespace isotok

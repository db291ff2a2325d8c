// Finds the frequent pairs of one shard's symbols, and the positions at which given pairs start.
#pragma once

#include <variant>

#include "merge/crew.hpp"
#include "merge/list_pool.hpp"
#include "merge/sieve.hpp"
#include "merge/symbols.hpp"
#include "pair_map.hpp"
#include "stop.hpp"

namespace isotok {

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

// The symbols have one slot each and ids below `tokens`, and must not change while this lives.
template <class Symbol>
class Indexer {
 public:
  Indexer(const Symbols<Symbol>& symbols, size_t tokens, Crew& crew)
      : symbols_(symbols),
        crew_(crew),
        parts_(std::clamp<size_t>(symbols.size >> 14, 1, crew.size())) {
    if (tokens < DenseTallies::kSide) tally<DenseTallies>(All());
  }

  // Visits each pair whose count reaches the floor.
  template <class Visit>
  void survey(uint64_t floor, Visit visit) {
    if (!complete_) floor > 1 ? tally<SparseTallies>(sift(floor)) : tally<SparseTallies>(All());
    std::visit([&](const auto& tallies) { each_frequent(tallies, floor, visit); }, tallies_);
  }

  // Appends a list for each pair, and returns their counts. It can be called only once.
  std::vector<uint64_t> index(std::span<const Pair> pairs, ListPool& pool,
                              std::vector<std::span<uint32_t>>& lists) {
    // The survey may have sifted out a pair that is frequent only in other shards.
    const auto is_tallied = [&](Pair pair) {
      return sum(std::get<std::vector<SparseTallies>>(tallies_), pair).size > 0;
    };
    if (!complete_ && !std::ranges::all_of(pairs, is_tallied)) tally<SparseTallies>(PairSet(pairs));
    return std::visit([&](const auto& all) { return fill(all, pairs, pool, lists); }, tallies_);
  }

 private:
  static constexpr uint32_t kLookAhead = 24;

  struct Tally {
    Pair pair;
    uint64_t count;
    uint32_t* next;
    uint32_t size;
  };

  struct All {
    void prefetch(Pair) const {}
    bool passes(Pair) const { return true; }
  };

  using SparseTallies = PairMap<Tally>;

  // For an alphabet of bytes, a square array is quicker than a hash map.
  class DenseTallies {
   public:
    static constexpr uint32_t kSide = 257;

    void prefetch(Pair) const {}
    Tally* find(Pair pair) const { return &tallies_[index(pair.left) * kSide + index(pair.right)]; }
    Tally& find_or_add(Pair pair) {
      Tally& tally = *find(pair);
      tally.pair = pair;
      return tally;
    }
    template <class Visit>
    void for_each(Visit visit) const {
      for (Tally& tally : tallies_) {
        if (tally.count) visit(tally);
      }
    }

   private:
    static uint32_t index(uint32_t symbol) { return std::min(symbol, kSide - 1); }
    Pages<Tally> tallies_{kSide * kSide};
  };

  // A pass over all positions, of which each thread takes a stretch. `visitor(part, weight)` gives
  // what to call with each position of that weight, its pair, and a pair that is coming up.
  template <class Visitor>
  void walk(Visitor visitor) const {
    if (symbols_.size < 2) return;
    crew_.run(parts_, [&](size_t part) {
      const Symbol* const slots = symbols_.slots.begin();
      const uint32_t last = symbols_.size - 2;
      const auto bound = [&](size_t part) { return 1 + uint64_t{last} * part / parts_; };
      for (uint32_t at = bound(part), stop = bound(part + 1); at < stop;) {
        const Weights::Run run = symbols_.weights.run_at(at);
        auto visit = visitor(part, run.weight);
        for (const uint32_t end = std::min(stop, run.end); at < end; ++at) {
          heed_stop(at);
          const Symbol* const coming = slots + at + std::min(kLookAhead, last - at);
          visit(at, Pair{slots[at], slots[at + 1]}, Pair{coming[0], coming[1]});
        }
      }
    });
  }

  template <class Tallies, class Filter>
  void tally(const Filter& filter) {
    auto& tallies = tallies_.template emplace<std::vector<Tallies>>(parts_);
    complete_ = std::is_same_v<Filter, All>;
    walk([&](size_t part, uint64_t weight) {
      return [&own = tallies[part], &filter, weight](uint32_t, Pair pair, Pair coming) {
        filter.prefetch(coming);
        own.prefetch(coming);
        if (!filter.passes(pair)) return;
        Tally& tally = own.find_or_add(pair);
        tally.count += weight;
        ++tally.size;
      };
    });
  }

  // With many tokens, nearly all pairs are rare, and tallying them would take most of the memory.
  Sieve sift(uint64_t floor) const {
    Sieve sieve(std::max<size_t>(symbols_.size, 2), floor);
    walk([&](size_t, uint64_t weight) {
      return [&sieve, share = sieve.share_of(weight)](uint32_t, Pair pair, Pair coming) {
        sieve.prefetch(coming);
        sieve.add(pair, share);
      };
    });
    return sieve;
  }

  // Over all threads. A dense array has no cell for a token that is yet to be made.
  template <class Tallies>
  static Tally sum(const std::vector<Tallies>& tallies, Pair pair) {
    Tally all{};
    for (const Tallies& own : tallies) {
      const Tally* const tally = own.find(pair);
      if (!tally || tally->pair != pair) continue;
      all.count += tally->count;
      all.size += tally->size;
    }
    return all;
  }

  template <class Tallies, class Visit>
  void each_frequent(const std::vector<Tallies>& tallies, uint64_t floor, Visit visit) const {
    for (auto own = tallies.begin(); own != tallies.end(); ++own) {
      own->for_each([&](const Tally& tally) {
        const Pair pair = tally.pair;
        if (pair.left == symbols_.separator || pair.right == symbols_.separator) return;
        const auto has_it = [&](const Tallies& other) {
          return other.find(pair) && other.find(pair)->count;
        };
        if (std::none_of(tallies.begin(), own, has_it) && sum(tallies, pair).count >= floor) {
          visit(pair);
        }
      });
    }
  }

  template <class Tallies>
  std::vector<uint64_t> fill(const std::vector<Tallies>& tallies, std::span<const Pair> pairs,
                             ListPool& pool, std::vector<std::span<uint32_t>>& lists) const {
    std::vector<uint64_t> counts;
    for (const Pair pair : pairs) {
      const Tally all = sum(tallies, pair);
      counts.push_back(all.count);
      uint32_t* next = lists.emplace_back(pool.take(all.size), all.size).data();
      if (all.size == 0) continue;
      for (const Tallies& own : tallies) {
        Tally* const tally = own.find(pair);
        if (tally) tally->next = std::exchange(next, next + tally->size);
      }
    }
    if (pairs.empty()) return counts;
    walk([&](size_t part, uint64_t) {
      return [&own = tallies[part], unwanted = 0u](uint32_t at, Pair pair, Pair coming) mutable {
        own.prefetch(coming);
        Tally* const tally = own.find(pair);
        if (!tally) return;
        *(tally->next ? tally->next : &unwanted) = at;
        tally->next += tally->next != nullptr;
      };
    });
    return counts;
  }

  const Symbols<Symbol>& symbols_;
  Crew& crew_;
  size_t parts_;
  std::variant<std::vector<SparseTallies>, std::vector<DenseTallies>> tallies_;  // by thread
  bool complete_ = false;
};

}  // namespace isotok

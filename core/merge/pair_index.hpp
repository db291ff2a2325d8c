// Every pair at or above a floor, with its count and the positions at which it starts.
#pragma once

#include "merge/crew.hpp"
#include "merge/list_pool.hpp"
#include "merge/sieve.hpp"
#include "merge/symbols.hpp"
#include "pair_map.hpp"
#include "stop.hpp"

namespace isotok {

struct Occurrences {
  Pair pair;
  uint64_t count;
  // Ascending. Later merges make some of them stale, so each is checked when it is used.
  uint32_t* positions;
  uint32_t size;
};

class PairIndex : public PairMap<Occurrences> {
 public:
  // Returns the list for the caller to fill.
  uint32_t* add(Pair pair, uint64_t count, uint32_t size) {
    uint32_t* const positions = lists.take(size);
    find_or_add(pair) = {pair, count, positions, size};
    return positions;
  }

  void remove(Occurrences* entry) {
    lists.give_back({entry->positions, entry->size});
    erase(entry);
  }

  // Fills an empty index from symbols that have one slot each and ids below `tokens`.
  template <class Symbol>
  void build(const Symbols<Symbol>& symbols, size_t tokens, uint64_t floor, Crew& crew) {
    if (symbols.size < 2) return;
    const Walk<Symbol> walk{symbols, crew};
    if (tokens < DenseTallies::kSide) return fill(walk, tally<DenseTallies>(walk, All()), floor);
    const auto tallies = floor > 1 ? tally<PairMap<Tally>>(walk, sift(walk, floor))
                                   : tally<PairMap<Tally>>(walk, All());
    fill(walk, tallies, floor);
  }

  ListPool lists;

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
    bool may_reach_floor(Pair) const { return true; }
  };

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

  // A pass over all positions, of which each thread takes a stretch.
  template <class Symbol>
  struct Walk {
    const Symbols<Symbol>& symbols;
    Crew& crew;
    size_t parts = std::clamp<size_t>(symbols.size >> 14, 1, crew.size());

    // `visitor(part, weight)` gives what to call with each position of that weight, its pair, and
    // a pair that is coming up.
    template <class Visitor>
    void run(Visitor visitor) const {
      crew.run(parts, [&](size_t part) {
        const Symbol* const slots = symbols.slots.begin();
        const uint32_t last = symbols.size - 2;
        const auto bound = [&](size_t part) { return 1 + uint64_t{last} * part / parts; };
        for (uint32_t at = bound(part), stop = bound(part + 1); at < stop;) {
          const Weights::Run run = symbols.weights.run_at(at);
          auto visit = visitor(part, run.weight);
          for (const uint32_t end = std::min(stop, run.end); at < end; ++at) {
            heed_stop(at);
            const Symbol* const coming = slots + at + std::min(kLookAhead, last - at);
            visit(at, Pair{slots[at], slots[at + 1]}, Pair{coming[0], coming[1]});
          }
        }
      });
    }
  };

  template <class Tallies, class Symbol, class Filter>
  static std::vector<Tallies> tally(const Walk<Symbol>& walk, const Filter& filter) {
    std::vector<Tallies> tallies(walk.parts);
    walk.run([&](size_t part, uint64_t weight) {
      return [&own = tallies[part], &filter, weight](uint32_t, Pair pair, Pair coming) {
        filter.prefetch(coming);
        own.prefetch(coming);
        if (!filter.may_reach_floor(pair)) return;
        Tally& tally = own.find_or_add(pair);
        tally.count += weight;
        ++tally.size;
      };
    });
    return tallies;
  }

  // With many tokens, nearly all pairs are rare, and tallying them would take most of the memory.
  template <class Symbol>
  static Sieve sift(const Walk<Symbol>& walk, uint64_t floor) {
    Sieve sieve(walk.symbols.size, floor);
    walk.run([&](size_t, uint64_t weight) {
      return [&sieve, share = sieve.share_of(weight)](uint32_t, Pair pair, Pair coming) {
        sieve.prefetch(coming);
        sieve.add(pair, share);
      };
    });
    return sieve;
  }

  // Makes the pair's list, and gives each thread its part of it.
  template <class Tallies>
  void share_out(Pair pair, const std::vector<Tallies>& tallies, uint64_t floor) {
    uint64_t count = 0;
    uint32_t size = 0;
    for (const Tallies& own : tallies) {
      const Tally* const tally = own.find(pair);
      if (!tally) continue;
      count += tally->count;
      size += tally->size;
    }
    if (count < floor) return;
    uint32_t* next = add(pair, count, size);
    for (const Tallies& own : tallies) {
      if (Tally* const tally = own.find(pair))
        tally->next = std::exchange(next, next + tally->size);
    }
  }

  template <class Tallies, class Symbol>
  void fill(const Walk<Symbol>& walk, const std::vector<Tallies>& tallies, uint64_t floor) {
    const Symbol separator = walk.symbols.separator;
    for (const Tallies& own : tallies) {
      own.for_each([&](const Tally& tally) {
        if (tally.next || tally.pair.left == separator || tally.pair.right == separator) return;
        share_out(tally.pair, tallies, floor);
      });
    }
    walk.run([&](size_t part, uint64_t) {
      return [&own = tallies[part], unwanted = 0u](uint32_t at, Pair pair, Pair coming) mutable {
        own.prefetch(coming);
        Tally* const tally = own.find(pair);
        if (!tally) return;
        *(tally->next ? tally->next : &unwanted) = at;
        tally->next += tally->next != nullptr;
      };
    });
  }
};

}  // namespace isotok

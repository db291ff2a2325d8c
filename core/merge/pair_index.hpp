// Every pair at or above a floor, with its count and the positions at which it starts.
#pragma once

#include "merge/crew.hpp"
#include "merge/list_pool.hpp"
#include "merge/pair_map.hpp"
#include "merge/symbols.hpp"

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
    if (tokens < DenseTallies::kSide) return build_with<DenseTallies>(symbols, floor, crew);
    build_with<PairMap<Tally>>(symbols, floor, crew);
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

  // For an alphabet of bytes, a square is quicker than a map.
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

  // Each thread tallies a stretch, is given its part of each list, and fills it.
  template <class Tallies, class Symbol>
  void build_with(const Symbols<Symbol>& symbols, uint64_t floor, Crew& crew) {
    const size_t parts = std::clamp<size_t>(symbols.size >> 14, 1, crew.size());
    const auto bound = [&](size_t part) { return 1 + uint64_t{symbols.size - 2} * part / parts; };
    const Symbol* const slots = symbols.slots.begin();
    const auto coming = [slots, last = symbols.size - 2](uint32_t at) {
      at += std::min(kLookAhead, last - at);
      return Pair{slots[at], slots[at + 1]};
    };
    std::vector<Tallies> tallies(parts);
    crew.run(parts, [&](size_t part) {
      Tallies& own = tallies[part];
      for (uint32_t at = bound(part), stop = bound(part + 1); at < stop;) {
        const Weights::Step step = symbols.weights.step_at(at);
        for (const uint32_t end = std::min(stop, step.end); at < end; ++at) {
          own.prefetch(coming(at));
          Tally& tally = own.find_or_add({slots[at], slots[at + 1]});
          tally.count += step.weight;
          ++tally.size;
        }
      }
    });
    PairMap<Tally> sums;
    for (const Tallies& own : tallies) {
      own.for_each([&](const Tally& tally) {
        if (tally.pair.left == symbols.separator || tally.pair.right == symbols.separator) return;
        Tally& sum = sums.find_or_add(tally.pair);
        sum.count += tally.count;
        sum.size += tally.size;
      });
    }
    sums.for_each([&](Tally& sum) {
      if (sum.count >= floor) sum.next = add(sum.pair, sum.count, sum.size);
    });
    for (const Tallies& own : tallies) {
      own.for_each([&](Tally& tally) {
        Tally* sum = sums.find(tally.pair);
        if (sum && sum->next) tally.next = std::exchange(sum->next, sum->next + tally.size);
      });
    }
    crew.run(parts, [&](size_t part) {
      const Tallies& own = tallies[part];
      uint32_t unwanted;
      for (uint32_t at = bound(part), stop = bound(part + 1); at < stop; ++at) {
        own.prefetch(coming(at));
        uint32_t*& next = own.find({slots[at], slots[at + 1]})->next;
        *(next ? next : &unwanted) = at;
        next += next != nullptr;
      }
    });
  }
};

}  // namespace isotok

#include "merge/merger.hpp"

#include <array>

#include "merge/candidates.hpp"
#include "merge/neighbours.hpp"
#include "merge/pair_index.hpp"
#include "merge/word_merger.hpp"
#include "stop.hpp"

namespace isotok {
namespace {

constexpr size_t kPositionsPerThread = 600;
constexpr size_t kLookAhead = 24;
enum Side { kLeft, kRight };

Pair on(Side side, uint32_t neighbour, uint32_t own) {
  return side == kLeft ? Pair{neighbour, own} : Pair{own, neighbour};
}

template <class Symbol>
class SymbolMerger final : public Merger {
 public:
  SymbolMerger(Symbols<Symbol> symbols, const Setup& setup)
      : symbols_(std::move(symbols)),
        order_(setup.order),
        candidates_(setup.order),
        crew_(setup.threads) {
    for (size_t i = 0; i < crew_.size(); ++i) stretches_.emplace_back(setup.capacity + 1);
  }

  void index(uint64_t floor) override {
    floor_ = std::max<uint64_t>(floor, 1);
    candidates_.clear();
    pairs_ = std::make_unique<PairIndex>();
    if (std::exchange(merged_, false)) symbols_.compact();
    pairs_->build(symbols_, order_.size(), floor_, crew_);
    pairs_->for_each(
        [&](const Occurrences& entry) { candidates_.push({entry.count, entry.pair}); });
  }

  // The first symbols to be merged are fetched while the caller considers the pair.
  std::optional<Candidate> pop() override {
    const Occurrences* best = candidates_.pop(*pairs_);
    if (!best) return std::nullopt;
    for (size_t i = 0; i < std::min<size_t>(kLookAhead, best->size); ++i) {
      __builtin_prefetch(&symbols_.slots[best->positions[i]]);
    }
    return popped_ = {best->count, best->pair};
  }

  void put_back() override { candidates_.push(popped_); }

  void merge(Pair pair, uint32_t token) override {
    if (token >= symbols_.separator || token >= order_.size())
      throw std::out_of_range("no such token");
    Occurrences* entry = pairs_->find(pair);
    if (!entry) return;
    const std::span<uint32_t> positions(entry->positions, entry->size);
    pairs_->erase(entry);
    merged_ = true;
    symbols_.lengths[token] = symbols_.lengths[pair.left] + symbols_.lengths[pair.right];

    const auto stretches = divide(positions, symbols_.lengths[token]);
    crew_.run(stretches.size(), [&](size_t i) { replace(stretches[i], pair, token); });
    for (const Stretch& stretch : stretches) symbols_.total -= stretch.replaced;
    candidates_.prefetch_next(*pairs_);
    for (const Side side : {kLeft, kRight}) gather(stretches, side, pair, token);
    // The left side first: it finds how often the new token stands next to itself.
    settle(stretches, kLeft, pair, token);
    settle(stretches, kRight, pair, token);
    crew_.run(stretches.size(), [&](size_t i) { record(stretches[i]); });
    pairs_->lists.give_back(positions);
  }

  uint64_t total() const override { return symbols_.total; }

 private:
  // One thread's share of a merge.
  struct alignas(64) Stretch {
    explicit Stretch(size_t tokens) : sides{Neighbours(tokens), Neighbours(tokens)} {}

    std::span<uint32_t> positions;
    std::array<Neighbours, 2> sides;
    Pages<std::array<Symbol, 2>> beside;  // each position's neighbours, as they were
    uint64_t replaced = 0;
  };

  // Shares the positions among threads. It cuts only where an untouched token lies between two
  // occurrences, so that no thread reads a symbol that another writes.
  std::span<Stretch> divide(std::span<uint32_t> positions, uint32_t length) {
    const size_t parts =
        std::clamp<size_t>(positions.size() / kPositionsPerThread, 1, crew_.size());
    for (size_t part = 0, start = 0; part < parts; ++part) {
      size_t stop = std::max(start, positions.size() * (part + 1) / parts);
      while (stop < positions.size() && positions[stop] - positions[stop - 1] <= length) ++stop;
      stretches_[part].positions = positions.subspan(start, stop - start);
      start = stop;
    }
    return {stretches_.data(), parts};
  }

  // Rewrites the symbols, and keeps only the positions that were not stale.
  void replace(Stretch& stretch, Pair pair, uint32_t token) {
    const std::span<uint32_t> positions = stretch.positions;
    if (stretch.beside.size() < positions.size())
      stretch.beside = decltype(stretch.beside)(positions.size());
    Symbol* const slots = symbols_.slots.begin();
    const uint32_t middle = symbols_.lengths[pair.left], length = symbols_.lengths[token];
    for (size_t i = 0; i < std::min(kLookAhead, positions.size()); ++i) {
      __builtin_prefetch(slots + positions[i]);
    }
    Weights::Run run{};
    uint64_t replaced = 0;
    size_t kept = 0;
    for (size_t i = 0; i < positions.size(); ++i) {
      __builtin_prefetch(slots + positions[std::min(i + kLookAhead, positions.size() - 1)]);
      const uint32_t at = positions[i];
      Symbol* const first = slots + at;
      if (first[0] != pair.left || first[middle] != pair.right) continue;
      if (at >= run.end) run = symbols_.weights.run_at(at);
      const Symbol left = first[-1], right = first[length];
      first[0] = first[middle] = first[length - 1] = token;
      stretch.sides[kLeft].add(left, run.weight, 1);
      stretch.sides[kRight].add(right, run.weight, 1);
      replaced += run.weight;
      stretch.beside[kept] = {left, right};
      positions[kept++] = at;
    }
    stretch.positions = positions.first(kept);
    stretch.replaced = replaced;
  }

  // Adds all threads' neighbours on one side to the first's, and prefetches their pairs.
  void gather(std::span<Stretch> stretches, Side side, Pair pair, uint32_t token) {
    Neighbours& all = stretches[0].sides[side];
    for (Stretch& stretch : stretches.subspan(1)) {
      Neighbours& own = stretch.sides[side];
      for (const uint32_t seen : own.seen()) all.add(seen, own[seen].count, own[seen].size);
    }
    for (const uint32_t neighbour : all.seen()) {
      pairs_->prefetch(on(side, neighbour, side == kLeft ? pair.left : pair.right));
      if (all[neighbour].count >= floor_) pairs_->prefetch(on(side, neighbour, token));
    }
  }

  // Moves each neighbour's count from the old pair to the new, and tells each thread where
  // to write its positions of the new pair.
  void settle(std::span<Stretch> stretches, Side side, Pair pair, uint32_t token) {
    const uint32_t old = side == kLeft ? pair.left : pair.right;
    Neighbours& all = stretches[0].sides[side];
    if (side == kLeft) doubled_ = all[token].count;
    for (const uint32_t neighbour : all.seen()) {
      uint64_t count = all[neighbour].count;
      size_t size = all[neighbour].size;
      lower(on(side, neighbour, old), count);
      // In "abab", the first new token had "a" to its right only until the second was made.
      if (side == kRight && neighbour == pair.left) count -= doubled_;
      uint32_t* end = nullptr;
      if (count >= floor_ && neighbour != symbols_.separator) {
        end = pairs_->add(on(side, neighbour, token), count, size) + size;
        candidates_.push({count, on(side, neighbour, token)});
      }
      for (size_t i = stretches.size() - 1; i > 0; --i) {
        Neighbours::Sum& sum = stretches[i].sides[side][neighbour];
        if (!sum.count) continue;
        size -= sum.size;
        sum.next = end ? end -= sum.size : nullptr;
      }
      all[neighbour].next = end ? end - size : nullptr;
    }
  }

  void lower(Pair pair, uint64_t by) {
    Occurrences* entry = pairs_->find(pair);
    if (!entry) return;
    if (entry->count - by < floor_) return pairs_->remove(entry);
    entry->count -= by;
  }

  // Writes the positions of the new pairs into their lists.
  void record(Stretch& stretch) {
    for (size_t i = 0; i < stretch.positions.size(); ++i) {
      const auto [left, right] = stretch.beside[i];
      stretch.sides[kLeft].write(left, stretch.positions[i] - symbols_.lengths[left]);
      stretch.sides[kRight].write(right, stretch.positions[i]);
    }
    for (Neighbours& side : stretch.sides) side.clear();
  }

  Symbols<Symbol> symbols_;
  const TieOrder& order_;
  std::unique_ptr<PairIndex> pairs_ = std::make_unique<PairIndex>();
  Candidates candidates_;
  Candidate popped_{};
  std::vector<Stretch> stretches_;
  uint64_t floor_ = 1, doubled_ = 0;
  bool merged_ = false;
  Crew crew_;
};

// Symbols are as narrow as the ids allow, since fetching them is most of the work.
template <class WriteRow>
std::unique_ptr<Merger> make(size_t most_symbols, const Merger::Setup& setup, WriteRow write_row) {
  const auto symbols_as = [&]<class Symbol>(Symbol) {
    Symbols<Symbol> symbols(most_symbols + setup.counts.size(), setup.capacity);
    for (size_t row = 0; row < setup.counts.size(); ++row) {
      heed_stop(row);
      symbols.add_word(setup.counts[row], [&](auto write) { write_row(row, write); });
    }
    return symbols;
  };
  if (setup.reuses_tokens) return std::make_unique<WordMerger>(symbols_as(uint32_t{}), setup.order);
  if (setup.capacity <= UINT16_MAX) {
    return std::make_unique<SymbolMerger<uint16_t>>(symbols_as(uint16_t{}), setup);
  }
  return std::make_unique<SymbolMerger<uint32_t>>(symbols_as(uint32_t{}), setup);
}

}  // namespace

std::unique_ptr<Merger> Merger::of_words(Strings words, UnitTokens units, const Setup& setup) {
  return make(words.bytes(), setup, [&](size_t row, auto write) {
    for_each_unit(words.begin(row), words.end(row), units.by_character,
                  [&](uint32_t unit, int place) {
                    const int32_t form = units.forms[units.rows[unit] * kPlaces + place];
                    if (form != UnitTokens::kVanish)
                      write(std::min<uint32_t>(form, setup.capacity));
                  });
  });
}

std::unique_ptr<Merger> Merger::of_ids(std::span<const uint32_t> ids,
                                       std::span<const int64_t> first, const Setup& setup) {
  return make(ids.size(), setup, [&](size_t row, auto write) {
    for (int64_t i = first[row]; i < first[row + 1]; ++i) {
      write(ids[i] < setup.order.size() ? ids[i] : setup.capacity);
    }
  });
}

}  // namespace isotok

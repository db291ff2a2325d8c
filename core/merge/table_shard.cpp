#include "merge/table_shard.hpp"

#include <array>
#include <optional>

#include "merge/indexer.hpp"
#include "merge/neighbours.hpp"
#include "merge/reusing.hpp"
#include "stop.hpp"

namespace isotok {
namespace {

constexpr size_t kPositionsPerThread = 600;
constexpr size_t kLookAhead = 24;

template <class Symbol>
class SymbolShard final : public TableShard {
 public:
  explicit SymbolShard(const Setup& setup)
      : setup_(setup), symbols_(setup.most_symbols, setup.capacity), crew_(setup.threads) {
    const size_t tokens = setup.capacity + 1;
    for (size_t i = 0; i < crew_.size(); ++i) {
      sides_.push_back({Neighbours(tokens), Neighbours(tokens)});
    }
  }

  void add_words(Strings words, std::span<const uint64_t> counts, UnitTokens units) override {
    add(words.bytes(), counts, [&](size_t row, auto write) {
      for_each_unit(words.begin(row), words.end(row), units.by_character,
                    [&](uint32_t unit, int place) {
                      const int32_t form = units.forms[units.rows[unit] * kPlaces + place];
                      if (form != UnitTokens::kVanish) write(form);
                    });
    });
  }

  void add_ids(std::span<const uint32_t> ids, std::span<const int64_t> first,
               std::span<const uint64_t> counts) override {
    add(first.back() - first.front(), counts, [&](size_t row, auto write) {
      for (int64_t i = first[row]; i < first[row + 1]; ++i) write(ids[i]);
    });
  }

  // Only the pairs that are going to be merged are indexed.
  void replay(std::span<const Pair> merges) override {
    if (merges.empty()) return;
    const PairSet wanted(merges);
    start_afresh(setup_.tokens);
    index(merges);
    for (uint32_t number = 0; number < merges.size(); ++number) {
      if (lists_[number].size() >> 20) StopFlag::check();
      begin_round(lists_[number].size());
      const uint32_t token = setup_.tokens + number;
      const Applied& merge = apply({merges[number], token, number});
      for (const Side side : {kLeft, kRight}) {
        for (size_t i = 0; i < merge.stretches; ++i) {
          for (const uint32_t neighbour : sides_[i][side].seen()) {
            const auto* later = wanted.find(on(side, neighbour, token));
            if (later) keep(merge, side, neighbour, later->number);
          }
        }
      }
      record(merge);
    }
  }

  void answer(Reader request, Message& report) override {
    const uint64_t kind = request.number();
    if (kind == kTotal) return report.put(symbols_.total);
    if (setup_.reuses_tokens) return reusing().answer(kind, request, report);
    if (kind == kMerge) return run_round(request, report);
    if (kind == kSurvey) {
      start_afresh(request.number());
      return indexer_->survey(request.number(), [&](Pair pair) { report.put(pair); });
    }
    std::vector<Pair> pairs;
    while (!request.done()) pairs.push_back(request.pair());
    for (const uint64_t count : index(pairs)) report.put(count);
  }

 private:
  using Beside = std::array<Symbol, 2>;

  struct Merge {
    Pair pair;
    uint32_t token, list;
  };

  // One thread's share of a merge.
  struct Stretch {
    std::span<uint32_t> positions;
    Beside* beside;  // each position's neighbours, as they were
    uint64_t replaced = 0;
  };

  // A merge whose new pairs have no lists yet: only the merger knows which of them are frequent.
  struct Applied {
    std::span<uint32_t> positions;
    size_t first_stretch, stretches;
  };

  template <class WriteRow>
  void add(size_t most_symbols, std::span<const uint64_t> counts, WriteRow write_row) {
    if (symbols_.size + most_symbols + counts.size() > symbols_.slots.size()) {
      throw std::length_error("more words than the shard has room for");
    }
    for (size_t row = 0; row < counts.size(); ++row) {
      heed_stop(row);
      symbols_.add_word(counts[row], [&](auto write) {
        write_row(row, [&](uint32_t id) { write(id < setup_.tokens ? id : setup_.capacity); });
      });
    }
  }

  ReusingShard& reusing() {
    if (!reusing_) {
      reusing_.emplace(symbols_);
      symbols_.slots = {};
    }
    return *reusing_;
  }

  void start_afresh(size_t tokens) {
    begin_round(0);
    beside_ = {};
    lists_ = {};
    pool_ = {};
    if (std::exchange(merged_, false)) symbols_.compact();
    indexer_.emplace(symbols_, tokens, crew_);
  }

  std::vector<uint64_t> index(std::span<const Pair> pairs) {
    auto counts = indexer_.value().index(pairs, pool_, lists_);
    indexer_.reset();
    return counts;
  }

  void run_round(Reader& request, Message& report) {
    merges_.resize(request.number());
    const uint64_t next_list = request.number();
    for (Merge& merge : merges_) {
      merge = {request.pair(), uint32_t(request.number()), uint32_t(request.number())};
    }
    // What the merges read first is fetched while the last round is finished.
    if (next_list < lists_.size()) __builtin_prefetch(&lists_[next_list]);
    if (!merges_.empty() && merges_[0].list < lists_.size()) prefetch(lists_[merges_[0].list]);
    for (const Applied& merge : applied_) finish(merge, request);

    size_t positions = 0;
    for (const Merge& merge : merges_) {
      positions += lists_.at(merge.list).size();
      __builtin_prefetch(lists_[merge.list].data());
    }
    begin_round(positions);
    for (const Merge& merge : merges_) describe(apply(merge), report);
    if (next_list < lists_.size()) __builtin_prefetch(lists_[next_list].data());
  }

  void begin_round(size_t positions) {
    applied_.clear();
    stretches_.clear();
    if (beside_.size() < positions) beside_ = Pages<Beside>(positions);
    free_beside_ = beside_.begin();
  }

  const Applied& apply(const Merge& merge) {
    const auto [left, right] = merge.pair;
    if (std::max({left, right, merge.token}) >= symbols_.separator) {
      throw std::out_of_range("no such token");
    }
    merged_ = true;
    symbols_.lengths[merge.token] = symbols_.lengths[left] + symbols_.lengths[right];
    const Applied& applied = divide(std::exchange(lists_[merge.list], {}), merge.token);
    crew_.run(applied.stretches, [&](size_t i) {
      replace(stretches_[applied.first_stretch + i], sides_[i], merge.pair, merge.token);
    });
    for (const Stretch& stretch : stretches_of(applied)) symbols_.total -= stretch.replaced;
    return applied;
  }

  // Shares the positions among threads. It cuts only where an untouched token lies between two
  // occurrences, so that no thread reads a symbol that another writes.
  const Applied& divide(std::span<uint32_t> positions, uint32_t token) {
    const uint32_t length = symbols_.lengths[token];
    const size_t parts =
        std::clamp<size_t>(positions.size() / kPositionsPerThread, 1, crew_.size());
    applied_.push_back({positions, stretches_.size(), parts});
    for (size_t part = 0, start = 0; part < parts; ++part) {
      size_t stop = std::max(start, positions.size() * (part + 1) / parts);
      while (stop < positions.size() && positions[stop] - positions[stop - 1] <= length) ++stop;
      stretches_.push_back({positions.subspan(start, stop - start), free_beside_ + start});
      start = stop;
    }
    free_beside_ += positions.size();
    return applied_.back();
  }

  std::span<Stretch> stretches_of(const Applied& merge) {
    return {stretches_.data() + merge.first_stretch, merge.stretches};
  }

  [[gnu::always_inline]] void prefetch(std::span<const uint32_t> positions) const {
    for (size_t i = 0; i < std::min(kLookAhead, positions.size()); ++i) {
      __builtin_prefetch(&symbols_.slots[positions[i]]);
    }
  }

  // Rewrites the symbols, and keeps only the positions that were not stale.
  void replace(Stretch& stretch, Sides& sides, Pair pair, uint32_t token) {
    const std::span<uint32_t> positions = stretch.positions;
    prefetch(positions);
    for (Neighbours& side : sides) side.clear();
    Symbol* const slots = symbols_.slots.begin();
    Beside* const beside = stretch.beside;
    const uint32_t middle = symbols_.lengths[pair.left], length = symbols_.lengths[token];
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
      sides[kLeft].add(left, run.weight);
      sides[kRight].add(right, run.weight);
      replaced += run.weight;
      beside[kept] = {left, right};
      positions[kept++] = at;
    }
    stretch.positions = positions.first(kept);
    stretch.replaced = replaced;
  }

  // A neighbour is reported once for each thread that saw it.
  void describe(const Applied& merge, Message& report) {
    uint64_t replaced = 0;
    for (const Stretch& stretch : stretches_of(merge)) replaced += stretch.replaced;
    report.put(replaced);
    for (const Side side : {kLeft, kRight}) {
      size_t length = 0;
      for (size_t i = 0; i < merge.stretches; ++i) length += sides_[i][side].seen().size();
      report.put(length);
      for (size_t i = 0; i < merge.stretches; ++i) {
        for (const uint32_t neighbour : sides_[i][side].seen()) {
          report.put(neighbour);
          report.put(sides_[i][side][neighbour].count);
        }
      }
    }
  }

  // Makes and drops the lists that the merger names.
  void finish(const Applied& merge, Reader& request) {
    if (applied_.size() > 1) count_neighbours_again(merge);
    for (const Side side : {kLeft, kRight}) {
      for (size_t left = request.number(); left; --left) {
        const auto [neighbour, list] = request.pair();
        keep(merge, side, neighbour, list);
      }
    }
    record(merge);
    for (size_t left = request.number(); left; --left) {
      if (const uint64_t list = request.number(); list < lists_.size()) {
        pool_.give_back(std::exchange(lists_[list], {}));
      }
    }
  }

  // The sums of one merge are overwritten by the next of its round.
  void count_neighbours_again(const Applied& merge) {
    crew_.run(merge.stretches, [&](size_t i) {
      const Stretch& stretch = stretches_[merge.first_stretch + i];
      for (Neighbours& side : sides_[i]) side.clear();
      for (const Beside& beside : std::span(stretch.beside, stretch.positions.size())) {
        for (const Side side : {kLeft, kRight}) sides_[i][side].add(beside[side], 1);
      }
    });
  }

  // Makes the list of a new pair, and tells each thread where to write its part.
  void keep(const Applied& merge, Side side, uint32_t neighbour, uint32_t list) {
    if (list >= lists_.size()) lists_.resize(list + 1);
    size_t size = 0;
    for (size_t i = 0; i < merge.stretches; ++i) size += sides_[i][side].unplaced(neighbour);
    if (size == 0) return;
    uint32_t* next = pool_.take(size);
    lists_[list] = {next, size};
    for (size_t i = 0; i < merge.stretches; ++i) next = sides_[i][side].place(neighbour, next);
  }

  // Writes the positions of the new pairs into their lists.
  void record(const Applied& merge) {
    crew_.run(merge.stretches, [&](size_t part) {
      const Stretch& stretch = stretches_[merge.first_stretch + part];
      Sides& sides = sides_[part];
      for (Neighbours& side : sides) side.discard_unplaced();
      for (size_t i = 0; i < stretch.positions.size(); ++i) {
        const auto [left, right] = stretch.beside[i];
        sides[kLeft].write(left, stretch.positions[i] - symbols_.lengths[left]);
        sides[kRight].write(right, stretch.positions[i]);
      }
    });
    pool_.give_back(merge.positions);
  }

  Setup setup_;
  Symbols<Symbol> symbols_;
  bool merged_ = false;
  std::optional<Indexer<Symbol>> indexer_;
  std::optional<ReusingShard> reusing_;

  // Ascending. Later merges make some positions stale, so each is checked when it is used.
  std::vector<std::span<uint32_t>> lists_;
  ListPool pool_;

  // The latest round.
  std::vector<Merge> merges_;
  std::vector<Applied> applied_;
  std::vector<Stretch> stretches_;
  Pages<Beside> beside_;
  Beside* free_beside_ = nullptr;

  std::vector<Sides> sides_;  // by thread
  Crew crew_;
};

}  // namespace

// Symbols are as narrow as the ids allow, since fetching them is most of the work.
std::unique_ptr<TableShard> TableShard::make(const Setup& setup) {
  if (setup.capacity <= UINT16_MAX) return std::make_unique<SymbolShard<uint16_t>>(setup);
  return std::make_unique<SymbolShard<uint32_t>>(setup);
}

}  // namespace isotok

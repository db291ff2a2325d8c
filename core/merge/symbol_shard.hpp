// One thread's words of a table shard, and the merging of pairs in them.
#pragma once

#include <array>
#include <optional>

#include "in_groups.hpp"
#include "merge/neighbours.hpp"
#include "merge/position_lists.hpp"
#include "merge/reusing.hpp"
#include "merge/table_shard.hpp"

namespace isotok {

// The methods mirror those of TableShard, which divides its words among several of these.
template <class Symbol>
class alignas(64) SymbolShard {
 public:
  explicit SymbolShard(const TableShard::Setup& setup)
      : setup_(setup),
        tokens_(setup.tokens),
        symbols_(setup.most_symbols, setup.capacity),
        sides_{Neighbours(setup.capacity + 1), Neighbours(setup.capacity + 1)} {}

  // Makes space for words that have up to this many symbols in all.
  void reserve(size_t symbols) { symbols_.reserve(symbols); }

  void add_words(Strings words, std::span<const uint64_t> counts, UnitTokens units) {
    add(counts, [&](size_t row, auto write) {
      for_each_unit(words.begin(row), words.end(row), units.by_character,
                    [&](uint32_t unit, int place) {
                      const int32_t form = units.forms[units.rows[unit] * kPlaces + place];
                      if (form != UnitTokens::kVanish) write(form);
                    });
    });
  }

  void add_bytes(Strings words, std::span<const uint64_t> counts, const ByteTokens& tokens) {
    // All bytes are mapped first, and a short word is then copied whole. A loop over each word
    // would mispredict its end.
    constexpr size_t kShort = 16;
    std::array<Symbol, 256> symbol_of;
    for (size_t byte = 0; byte < 256; ++byte) {
      symbol_of[byte] = tokens[byte] < setup_.tokens ? tokens[byte] : setup_.capacity;
    }
    const uint8_t* const text = words.begin(0);
    const Pages<Symbol> buffer(words.bytes() + kShort);
    Symbol* const mapped = buffer.begin();
#pragma GCC unroll 8
    for (size_t at = 0, size = words.bytes(); at < size; ++at) mapped[at] = symbol_of[text[at]];
    for (size_t row = 0; row < counts.size(); ++row) {
      symbols_.add_word(counts[row], [&, from = mapped + (words.begin(row) - text)](Symbol* out) {
        const size_t length = words.length(row);
        const bool is_short = length <= kShort && symbols_.slots.end() - out >= ptrdiff_t{kShort};
        is_short ? std::memcpy(out, from, kShort * sizeof(Symbol))
                 : std::memcpy(out, from, length * sizeof(Symbol));
        return out + length;
      });
    }
  }

  void add_ids(std::span<const uint32_t> ids, std::span<const int64_t> first,
               std::span<const uint64_t> counts) {
    add(counts, [&](size_t row, auto write) {
      for (int64_t i = first[row]; i < first[row + 1]; ++i) write(ids[i]);
    });
  }

  // Applies known merges. Only the pairs that are going to be merged get lists of positions.
  void replay(std::span<const Pair> merges) {
    const PairSet wanted(merges);
    start_afresh(setup_.tokens);
    lists_->index(merges);
    newest_ = 0;  // A wanted pair may come from one that is not, so every neighbour matters.
    for (uint32_t number = 0; number < merges.size(); ++number) {
      round_ = {{merges[number], setup_.tokens + number, number}};
      begin_round();
      Merge& merge = round_[0];
      if (merge.positions.size() >> 20) StopFlag::check();
      apply(merge);
      for (const Side side : {kLeft, kRight}) {
        for (const uint32_t neighbour : sides_[side].seen()) {
          const auto* later = wanted.find(on(side, neighbour, merge.token));
          later ? keep(merge, side, neighbour, later->number) : sides_[side].route(neighbour, {});
        }
      }
      record(merge);
      end(merge);
    }
    round_.clear();
  }

  // Forgets all lists, and returns the symbols, in which each token then takes one slot.
  const Symbols<Symbol>& compacted() {
    round_.clear();
    beside_ = {};
    lists_.reset();
    if (std::exchange(merged_, false)) symbols_.compact();
    return symbols_;
  }

  // Forgets all lists. The indexer lasts until the request to index.
  Indexer<Symbol>& start_afresh(size_t tokens) {
    return lists_.emplace(compacted(), tokens).indexer();
  }

  size_t size() const { return symbols_.size; }

  // Answers any request except a survey, which TableShard answers for all its threads together.
  void answer(Reader request, Message& report) {
    const uint64_t kind = request.number();
    if (kind == kTotal) return report.put(symbols_.total);
    if (setup_.reuses_tokens) return reusing().answer(kind, request, report);
    if (kind == kMerge) return run_round(request, report);
    if (kind == kSplit) return split(request);
    std::vector<Pair> pairs;
    while (!request.done()) pairs.push_back(request.pair());
    for (const Occurrences& found : lists_.value().index(pairs)) {
      report.put(found.count);
    }
  }

 private:
  static constexpr size_t kLookAhead = 64, kAtOnce = 16;
  static constexpr int kSecondLevel = 2;  // More fetches into that cache can be under way at once.

  using Beside = std::array<Symbol, 2>;

  // A merge that has been applied. Its new pairs get their lists in the next round, since only the
  // merger knows which of them are frequent.
  struct Merge {
    Pair pair;
    uint32_t token, list;
    std::span<uint32_t> positions{};
    size_t replaced = 0;       // how many of the positions were not stale, and now come first
    Beside* beside = nullptr;  // the neighbours of each replaced position, before the merge
    std::array<uint32_t, 2> distinct{};  // how many neighbours `seen_` has for each side
  };

  struct Seen {
    uint32_t neighbour, positions;
  };

  template <class WriteRow>
  void add(std::span<const uint64_t> counts, WriteRow write_row) {
    const uint32_t tokens = setup_.tokens, separator = setup_.capacity;
    for (size_t row = 0; row < counts.size(); ++row) {
      symbols_.add_word(counts[row], [&](Symbol* out) {
        write_row(row, [&](uint32_t id) { *out++ = id < tokens ? id : separator; });
        return out;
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

  void split(Reader& request) {
    std::vector<std::optional<Pair>> halves(symbols_.separator + 1);
    while (!request.done()) {
      const Pair pair = request.pair();
      halves.at(request.number()) = pair;
    }
    symbols_.split(halves);
  }

  void run_round(Reader& request, Message& report) {
    std::vector<Merge> coming(request.number());
    for (Merge& merge : coming) {
      merge = {request.pair(), uint32_t(request.number()), uint32_t(request.number())};
      lists_.value().prefetch(merge.list);
    }
    const Seen* seen = seen_.data();
    for (const Merge& merge : round_) finish(merge, seen, request);
    round_ = std::move(coming);
    begin_round();
    newest_ = symbols_.separator;
    for (const Merge& merge : round_) newest_ = std::min(newest_, merge.token);
    for (size_t i = 0; i < round_.size(); ++i) {
      if (i + 1 < round_.size()) prefetch(round_[i + 1]);
      report.put(apply(round_[i]));
      describe(round_[i], report);
    }
  }

  void begin_round() {
    size_t positions = 0;
    for (Merge& merge : round_) {
      if (std::max({merge.pair.left, merge.pair.right, merge.token}) >= symbols_.separator) {
        throw std::out_of_range("no such token");
      }
      merge.positions = lists_->take(merge.list);
      positions += merge.positions.size();
      __builtin_prefetch(merge.positions.data());
    }
    if (beside_.size() < positions || beside_.size() > 4 * positions + (1 << 16)) {
      beside_ = {};
      beside_ = Pages<Beside>(positions + positions / 2);
    }
    free_beside_ = beside_.begin();
    seen_.clear();
    if (!round_.empty()) prefetch(round_[0]);
  }

  [[gnu::always_inline]] void prefetch(const Merge& merge) const {
    for (size_t i = 0; i < std::min(kLookAhead, merge.positions.size()); ++i) {
      __builtin_prefetch(&symbols_.slots[merge.positions[i]]);
    }
  }

  // Rewrites the symbols, sums the neighbours, and returns the count of what it replaced. A merge
  // is large if it has at least as many positions as there are tokens.
  uint64_t apply(Merge& merge) {
    tokens_ = std::max(tokens_, merge.token + 1);
    if (merge.positions.size() < tokens_) return replace<false>(merge);
    const uint64_t count = replace<true>(merge);
    for (Neighbours& side : sides_) side.find_seen(tokens_);
    return count;
  }

  // Each step is a loop of its own over a few positions, so that none waits for another's branches
  // or stores. A large merge meets each neighbour many times, so it sorts them out only afterwards.
  template <bool kIsLarge>
  [[gnu::noinline]] uint64_t replace(Merge& merge) {
    const Pair pair = merge.pair;
    const uint32_t token = merge.token, middle = symbols_.lengths[pair.left];
    const uint32_t length = symbols_.lengths[token] = middle + symbols_.lengths[pair.right];
    const std::span<uint32_t> positions = merge.positions;
    Symbol* const slots = symbols_.slots.begin();
    Beside* const beside = merge.beside = free_beside_;
    const auto holds_pair = [&](uint32_t at) -> bool {
      return (slots[at] == pair.left) & (slots[at + middle] == pair.right);
    };
    const auto lefts = lists_->listed().row(kLeft, pair.left);
    const auto rights = lists_->listed().row(kRight, pair.right);
    // A neighbour whose pair has no list is treated as a word's end, and so is not counted.
    const auto if_listed = [newest = newest_, end = symbols_.separator](auto row, Symbol token) {
      const Symbol matters = kIsLarge || (row.may_have(token) | (token >= newest));
      return Symbol(end ^ ((end ^ token) & -matters));
    };
    Weights::Run run{};
    uint64_t count = 0;
    size_t kept = 0;
    for (size_t start = 0; start < positions.size(); start += kAtOnce) {
      const size_t stop = std::min(start + kAtOnce, positions.size()), first_kept = kept;
      uint64_t fresh = 0;
      for (size_t i = start; i < stop; ++i) {
        const uint32_t coming = positions[std::min(i + kLookAhead, positions.size() - 1)];
        __builtin_prefetch(slots + coming - 1, 0, kSecondLevel);
        __builtin_prefetch(slots + coming + length, 0, kSecondLevel);
        fresh |= uint64_t{holds_pair(positions[i])} << (i - start);
      }
      for (; fresh; fresh &= fresh - 1) {
        const uint32_t at = positions[start + std::countr_zero(fresh)];
        if (pair.left == pair.right && !holds_pair(at)) continue;  // It overlapped the last one.
        Symbol* const first = slots + at;
        const Symbol left = first[-1], right = first[length];
        first[0] = first[middle] = first[length - 1] = token;
        beside[kept] = {if_listed(lefts, left), if_listed(rights, right)};
        positions[kept++] = at;
      }
      for (size_t i = first_kept; i < kept; ++i) {
        if (positions[i] >= run.end) run = symbols_.weights.run_at(positions[i]);
        const auto [left, right] = beside[i];
        constexpr auto add = kIsLarge ? &Neighbours::add_unseen : &Neighbours::add;
        (sides_[kLeft].*add)(left, run.weight);
        (sides_[kRight].*add)(right, run.weight);
        count += run.weight;
      }
    }
    merged_ = true;
    merge.replaced = kept;
    free_beside_ += kept;
    symbols_.total -= count;
    return count;
  }

  void describe(Merge& merge, Message& report) {
    for (const Side side : {kLeft, kRight}) {
      const auto row =
          lists_->listed().row(side, side == kLeft ? merge.pair.left : merge.pair.right);
      const size_t length = report.put_length();
      for (const uint32_t neighbour : sides_[side].seen()) {
        if (!row.may_have(neighbour) && neighbour < newest_) continue;
        report.words[length] = ++merge.distinct[side];
        report.put(neighbour);
        report.put(sides_[side][neighbour].count);
        seen_.push_back({neighbour, uint32_t(sides_[side][neighbour].positions)});
      }
      sides_[side].clear();
    }
  }

  // Makes and drops the lists that the merger names.
  void finish(const Merge& merge, const Seen*& seen, Reader& request) {
    bool keeps_any = false;
    for (const Side side : {kLeft, kRight}) {
      const std::span own(std::exchange(seen, seen + merge.distinct[side]), merge.distinct[side]);
      size_t left = request.number();
      if (left == 0) continue;
      keeps_any = true;
      for (const auto [neighbour, positions] : own) sides_[side].expect(neighbour, positions);
      for (; left; --left) {
        const auto [neighbour, list] = request.pair();
        keep(merge, side, neighbour, list);
      }
    }
    if (keeps_any) record(merge);
    end(merge);
    for (size_t left = request.number(); left; --left) lists_->drop(request.number());
  }

  void keep(const Merge& merge, Side side, uint32_t neighbour, uint32_t list) {
    if (neighbour >= symbols_.separator) throw std::out_of_range("no such token");
    const size_t positions = sides_[side][neighbour].positions;
    sides_[side].route(neighbour, lists_->make(list, on(side, neighbour, merge.token), positions));
  }

  // Writes the positions of the new pairs into their lists.
  void record(const Merge& merge) {
    in_groups<4>(0, merge.replaced, [&]<size_t... i>(size_t first, std::index_sequence<i...>) {
      const std::array<Beside, sizeof...(i)> beside{merge.beside[first + i]...};
      const std::array at{merge.positions[first + i]...};
      const std::array before{at[i] - symbols_.lengths[beside[i][kLeft]]...};
      const std::array lefts{sides_[kLeft].next_place(beside[i][kLeft])...};
      const std::array rights{sides_[kRight].next_place(beside[i][kRight])...};
      ((*lefts[i] = before[i], *rights[i] = at[i]), ...);
    });
  }

  void end(const Merge& merge) {
    for (Neighbours& side : sides_) side.clear();
    lists_->give_back(merge.positions);
  }

  TableShard::Setup setup_;
  uint32_t tokens_;  // All tokens that have been in the words have ids below this.
  Symbols<Symbol> symbols_;
  bool merged_ = false;
  std::optional<PositionLists<Symbol>> lists_;
  std::optional<ReusingShard> reusing_;
  Sides sides_;

  // The merges of the latest round.
  std::vector<Merge> round_;
  uint32_t newest_ = 0;  // the round's first new token, whose pairs cannot be listed yet
  std::vector<Seen> seen_;
  Pages<Beside> beside_;
  Beside* free_beside_ = nullptr;
};

}  // namespace isotok

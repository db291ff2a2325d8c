// All words end to end, as symbols, with a separator before and after each.
#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <stdexcept>
#include <vector>

#include "in_groups.hpp"
#include "pages.hpp"
#include "pair_map.hpp"
#include "stop.hpp"

namespace isotok {

// The count of the word at each position. A sorted table has few runs of equal counts.
class Weights {
 public:
  struct Run {
    uint32_t end;
    uint64_t weight;
  };

  void extend(uint32_t end, uint64_t weight) {
    if (runs_.empty() || runs_.back().weight != weight) runs_.push_back({end, weight});
    runs_.back().end = end;
    while (signposts_.size() << kSignpostBits < end) signposts_.push_back(runs_.size() - 1);
    while (milestones_.size() << kMilestoneBits < end) milestones_.push_back(runs_.size() - 1);
  }

  [[gnu::always_inline]] Run run_at(uint32_t position) const {
    // Most positions lie in long runs, which the few milestones find with no cache miss.
    const Run* run = &runs_[milestones_[position >> kMilestoneBits]];
    if (run->end > position) [[likely]]
      return *run;
    run = &runs_[signposts_[position >> kSignpostBits]];
    while (run->end <= position) ++run;
    return *run;
  }

 private:
  static constexpr int kSignpostBits = 7, kMilestoneBits = 14;
  std::vector<Run> runs_;
  std::vector<uint32_t> signposts_;   // the run at every 128th position
  std::vector<uint32_t> milestones_;  // the run at every 16,384th position
};

// A token covers one slot for each symbol that went into it, and its id stands in its first and its
// last slot. With the table of lengths, both of its neighbours are then one step away.
template <class Symbol>
struct Symbols {
  // Token ids stay below `capacity`, which is the separator's id.
  Symbols(size_t most_slots, uint32_t capacity) : separator(capacity), lengths(capacity + 1, 1) {
    slots = Pages<Symbol>(most_slots + 1);
    slots[size++] = separator;
  }

  void reserve(size_t most_slots) {
    if (most_slots < slots.size()) return;
    if (most_slots >= UINT32_MAX) throw std::length_error("2^32 symbols or more");
    const auto old = std::exchange(slots, Pages<Symbol>(most_slots + most_slots / 8 + 1));
    std::copy_n(old.begin(), size, slots.begin());
  }

  // Adds a word and a separator. write_word(out) writes the symbols, and returns their end.
  template <class WriteWord>
  void add_word(uint64_t count, WriteWord write_word) {
    if (count == 0) return;
    Symbol* const begin = slots.begin() + size;
    Symbol* out = write_word(begin);
    // Every later sum is at most this one, so no other needs checking.
    uint64_t weighted;
    if (__builtin_mul_overflow(count, static_cast<uint64_t>(out - begin), &weighted) ||
        __builtin_add_overflow(total, weighted, &total)) {
      throw std::overflow_error("the counts sum past 2^64");
    }
    if (out - begin < 2) return;
    *out++ = separator;
    size = out - slots.begin();
    weights.extend(size, count);
  }

  // Adds the words of `other`, in which each token must take one slot.
  template <class Other>
  void append(const Symbols<Other>& other) {
    const uint32_t before = size - 1;
    std::replace_copy(other.slots.begin() + 1, other.slots.begin() + other.size,
                      slots.begin() + size, Symbol{other.separator}, separator);
    for (uint32_t at = 1; at < other.size;) {
      const Weights::Run run = other.weights.run_at(at);
      weights.extend(before + (at = run.end), run.weight);
    }
    size = before + other.size;
    total += other.total;
  }

  // Takes back merges that were made since the last `compact`. `halves` has their pairs by token.
  void split(const std::vector<std::optional<Pair>>& halves) {
    for (uint32_t at = 1; at < size;) {
      const uint32_t token = slots[at], end = at + lengths[token];
      if (!halves[token]) {
        if (at >> 20 != end >> 20) StopFlag::check();
        at = end;
        continue;
      }
      const auto [left, right] = *halves[token];
      slots[at] = slots[at + lengths[left] - 1] = left;
      slots[at + lengths[left]] = slots[end - 1] = right;
      total += weights.run_at(at).weight;
    }
  }

  // Shrinks each token to one slot, as indexing needs.
  void compact() {
    constexpr uint32_t kBetweenChecks = 1 << 20;
    Weights moved;
    Symbol* out = slots.begin() + 1;
    // Every slot is read, since stepping from token to token would wait for two loads each time.
    int64_t inside = -1;  // how many slots after this one its token covers, or -1 where one starts
    const auto take = [&](Symbol symbol, uint32_t length) {
      const int64_t if_start = inside >> 63;  // A mask, since a choice would become a branch.
      *out = symbol;
      out -= if_start;
      inside += (length & if_start) - 1;
    };
    for (uint32_t at = 1; at < size;) {
      const Weights::Run run = weights.run_at(at);
      const uint32_t end = at + std::min<uint32_t>(run.end - at, kBetweenChecks);
      if (at / kBetweenChecks != end / kBetweenChecks) StopFlag::check();
      in_groups<8>(at, end, [&]<size_t... i>(size_t first, std::index_sequence<i...>) {
        const std::array symbols{slots[first + i]...};
        const std::array own{lengths[symbols[i]]...};
        (take(symbols[i], own[i]), ...);
      });
      moved.extend(out - slots.begin(), run.weight);
      at = end;
    }
    slots.release(out, slots.end());
    size = out - slots.begin();
    weights = std::move(moved);
    std::fill(lengths.begin(), lengths.end(), 1);
  }

  Symbol separator;
  Pages<Symbol> slots;
  uint32_t size = 0;
  std::vector<uint32_t> lengths;
  Weights weights;
  uint64_t total = 0;  // the number of symbols, weighted by each word's count
};

}  // namespace isotok

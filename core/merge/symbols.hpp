// All words end to end, as symbols, with a separator before and after each.
#pragma once

#include <algorithm>
#include <stdexcept>
#include <vector>

#include "pages.hpp"
#include "stop.hpp"

namespace isotok {

// The count of the word at each position. In a sorted table this is a short staircase.
class Weights {
 public:
  struct Step {
    uint32_t end;
    uint64_t weight;
  };

  void extend(uint32_t end, uint64_t weight) {
    if (steps_.empty() || steps_.back().weight != weight) steps_.push_back({end, weight});
    steps_.back().end = end;
    while (signposts_.size() << kSignpostBits < end) signposts_.push_back(steps_.size() - 1);
  }

  Step step_at(uint32_t position) const {
    const Step* step = &steps_[signposts_[position >> kSignpostBits]];
    while (step->end <= position) ++step;
    return *step;
  }

 private:
  static constexpr int kSignpostBits = 7;
  std::vector<Step> steps_;
  std::vector<uint32_t> signposts_;
};

// A token covers one slot for each symbol that went into it, and its id stands in the first and
// the last. With the table of lengths, both of its neighbours are then one step away.
template <class Symbol>
struct Symbols {
  // Ids stay below `capacity`, which serves as the separator's.
  Symbols(size_t most_slots, uint32_t capacity) : separator(capacity), lengths(capacity + 1, 1) {
    if (most_slots >= UINT32_MAX) throw std::length_error("2^32 symbols or more");
    slots = Pages<Symbol>(most_slots + 1);
    slots[size++] = separator;
  }

  // Writes the symbols that spell_word passes to its argument, and the separator after them.
  template <class SpellWord>
  void add_word(uint64_t count, SpellWord spell_word) {
    if (count == 0) return;
    Symbol* const begin = slots.begin() + size;
    Symbol* out = begin;
    spell_word([&out](uint32_t symbol) { *out++ = symbol; });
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

  // Back to one slot for each token.
  void compact() {
    Weights moved;
    uint32_t kept = 1;
    for (uint32_t at = 1; at < size;) {
      const Weights::Step step = weights.step_at(at);
      while (at < step.end) {
        heed_stop(kept);
        const Symbol symbol = slots[at];
        slots[kept++] = symbol;
        at += lengths[symbol];
      }
      moved.extend(kept, step.weight);
    }
    size = kept;
    weights = std::move(moved);
    std::fill(lengths.begin(), lengths.end(), 1);
  }

  Symbol separator;
  Pages<Symbol> slots;
  uint32_t size = 0;
  std::vector<uint32_t> lengths;
  Weights weights;
  uint64_t total = 0;  // of symbols, each times the count of its word
};

}  // namespace isotok

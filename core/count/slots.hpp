// An open-addressing table of counts.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <span>
#include <stdexcept>

#include "pages.hpp"

namespace isotok {

[[noreturn]] inline void count_overflowed() { throw std::overflow_error("a count passed 2^64"); }

inline void increase(uint64_t& count, uint64_t weight) {
  if (__builtin_add_overflow(count, weight, &count)) count_overflowed();
}

// Slot must have a hash() and a `count`. The top bits of the hash pick the slot's home, which is
// the first place probed. The count is zero only in an empty slot.
template <class Slot>
class Slots {
 public:
  // The data that finds a hash's home slot, copied so that a loop can keep it in registers.
  struct Homes {
    Slot* slots;
    int shift;
    Slot* operator()(uint64_t hash) const { return slots + (hash >> shift); }
  };

  size_t bytes() const { return slots_.bytes(); }

  // Fetches the slots that a probe is likely to pass after `home`. They may lie past the end.
  [[gnu::always_inline]] static void prefetch_after(const Slot* home) {
    for (size_t line = 1; line <= 4; ++line) {
      __builtin_prefetch(reinterpret_cast<void*>(reinterpret_cast<uintptr_t>(home) + 64 * line));
    }
  }

  // Grows the table for `more` new words. The result is valid until more than that have been added.
  Homes reserve(size_t more) {
    if ((size_ + more) * 4 > slots_.size() * 3) grow(std::bit_ceil((size_ + more) * 4 / 3 + 1));
    return {slots_.begin(), shift_};
  }

  // Of two words with one home, the more frequent gets it, so most lookups take one probe.
  template <class Matches, class MakeSlot>
  void add(Slot* home, uint64_t weight, Matches matches, MakeSlot make_slot) {
    Slot* slot = home;
    while (slot->count && !matches(*slot)) slot = next(slot);
    if (!slot->count) {
      *slot = make_slot();
      ++size_;
    }
    increase(slot->count, weight);
    if (slot->count > 2 * home->count) std::swap(*slot, *home);
  }

  // Moves all words to the front of the table, and frees the rest. No word may be added afterwards.
  std::span<const Slot> pack() {
    Slot* last = slots_.begin();
    for (const Slot slot : slots_) {
      *last = slot;
      last += slot.count != 0;
    }
    slots_.release(last, slots_.end());
    return {slots_.begin(), last};
  }

  // Visits the packed words a range at a time, and frees each range, so that no word is held twice.
  template <class Visit>
  void consume(Visit visit) {
    constexpr size_t kStretch = 1 << 18;
    for (size_t start = 0; start < size_; start += kStretch) {
      const size_t stop = std::min(start + kStretch, size_);
      visit(std::span<const Slot>(slots_.begin() + start, stop - start));
      slots_.release(slots_.begin() + start, slots_.begin() + stop);
    }
  }

 private:
  Slot* next(Slot* slot) const { return slot + 1 == slots_.end() ? slots_.begin() : slot + 1; }

  void grow(size_t slots) {
    Slots old = std::move(*this);
    slots_ = Pages<Slot>(slots);
    shift_ = 64 - std::countr_zero(slots);
    old.pack();
    size_t moved = 0;
    old.consume([&](std::span<const Slot> stretch) {
      // The words are nearly in the order of their homes, so memory is taken as it is freed.
      slots_.touch((slots / old.size_ + 1) * (moved += stretch.size()));
      for (const Slot& moving : stretch) {
        Slot* slot = &slots_[moving.hash() >> shift_];
        while (slot->count) slot = next(slot);
        *slot = moving;
      }
    });
    slots_.touch();
  }

  Pages<Slot> slots_;  // Empty at first, since a task may hold 10,000 tables.
  int shift_ = 63;
  size_t size_ = 0;
};

}  // namespace isotok

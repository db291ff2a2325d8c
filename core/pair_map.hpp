// An open-addressing map keyed by a pair of integers, such as two tokens.
#pragma once

#include <cstdint>

#include "pages.hpp"

namespace isotok {

struct Pair {
  uint32_t left, right;
  bool operator==(const Pair&) const = default;
};

// A hash of 64 - shift bits. The shift is mixed in, so that copying a map to a smaller one does not
// crowd the entries at one end.
inline size_t hash_of(Pair pair, int shift) {
  const uint64_t key = (uint64_t{pair.left} << 32 | pair.right) * (0x9E3779B97F4A7C15 + 2 * shift);
  return (key ^ key >> 32) * 0xD1B54A32D192ED03 >> shift;
}

// Entry has a `pair`, and a member kUsed that is zero exactly when its slot is empty.
template <class Entry, auto kUsed = &Entry::count>
class PairMap {
 public:
  PairMap() : slots_(size_t{1} << 10), shift_(64 - 10) {}

  // Always inlined, or GCC takes it for a call with no effect and drops it.
  [[gnu::always_inline]] void prefetch(Pair pair) const { __builtin_prefetch(&slots_[home(pair)]); }

  Entry* find(Pair pair) const {
    Entry* slot = probe(pair);
    return slot->*kUsed ? slot : nullptr;
  }

  // The caller must leave a new entry with kUsed above zero.
  Entry& find_or_add(Pair pair) {
    Entry* slot = probe(pair);
    if (slot->*kUsed) return *slot;
    if (++size_ * 2 > slots_.size()) {
      grow();
      slot = probe(pair);
    }
    slot->pair = pair;
    return *slot;
  }

  // Later entries move back into the gap, so that there are no tombstones.
  void erase(Entry* entry) {
    size_t gap = entry - slots_.begin();
    for (size_t at = next(gap); slots_[at].*kUsed; at = next(at)) {
      if (((at - home(slots_[at].pair)) & mask()) < ((at - gap) & mask())) continue;
      slots_[gap] = slots_[at];
      gap = at;
    }
    slots_[gap] = {};
    --size_;
  }

  template <class Visit>
  void for_each(Visit visit) const {
    for (Entry& slot : slots_) {
      if (slot.*kUsed) visit(slot);
    }
  }

 private:
  size_t mask() const { return slots_.size() - 1; }
  size_t next(size_t index) const { return (index + 1) & mask(); }
  size_t home(Pair pair) const { return hash_of(pair, shift_); }

  Entry* probe(Pair pair) const {
    size_t index = home(pair);
    while (slots_[index].pair != pair && slots_[index].*kUsed) index = next(index);
    return &slots_[index];
  }

  void grow() {
    const Pages<Entry> old = std::exchange(slots_, Pages<Entry>(slots_.size() * 2));
    slots_.touch();
    --shift_;
    for (const Entry& entry : old) {
      if (entry.*kUsed) *probe(entry.pair) = entry;
    }
  }

  Pages<Entry> slots_;
  int shift_;
  size_t size_ = 0;
};

}  // namespace isotok

// A map from a pair of 32-bit integers, filled once and then only read.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace isotok::encode {

template <class Value>
class IntegerMap {
 public:
  const Value* find(uint32_t left, uint32_t right) const {
    const Slot& slot = slots_[place(key_of(left, right))];
    return slot.key == kEmpty ? nullptr : &slot.value;
  }

  void set(uint32_t left, uint32_t right, Value value) {
    if (size_ * 3 >= slots_.size()) grow();
    const uint64_t key = key_of(left, right);
    Slot& slot = slots_[place(key)];
    size_ += slot.key == kEmpty;
    slot = {key, value};
  }

 private:
  static constexpr uint64_t kEmpty = ~uint64_t{0};
  struct Slot {
    uint64_t key = kEmpty;
    Value value{};
  };

  static uint64_t key_of(uint32_t left, uint32_t right) { return uint64_t{left} << 32 | right; }

  size_t place(uint64_t key) const {
    size_t at = (key ^ key >> 29) * 0x9E3779B97F4A7C15 >> shift_;
    while (slots_[at].key != key && slots_[at].key != kEmpty) at = (at + 1) & (slots_.size() - 1);
    return at;
  }

  void grow() {
    const auto old = std::exchange(slots_, std::vector<Slot>(slots_.size() * 2));
    --shift_;
    for (const Slot& slot : old) {
      if (slot.key != kEmpty) slots_[place(slot.key)] = slot;
    }
  }

  std::vector<Slot> slots_ = std::vector<Slot>(16);
  int shift_ = 60;
  size_t size_ = 0;
};

}  // namespace isotok::encode

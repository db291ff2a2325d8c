// Lists of positions, stored at two bytes for each position until they are used.
#pragma once

#include <span>
#include <vector>

#include "merge/list_pool.hpp"

namespace isotok {

// Positions are divided into blocks. A list has each position's offset in its block, and a mark
// after each block. That saves memory when the pairs are few and frequent, as they are in the first
// and largest index.
class PackedLists {
 public:
  static constexpr uint16_t kBlock = UINT16_MAX, kMark = kBlock;

  static size_t blocks_of(size_t symbols) { return symbols / kBlock + 1; }

  PackedLists() = default;
  PackedLists(size_t blocks, size_t lists, size_t positions)
      : blocks_(blocks), offsets_(positions + lists * blocks), lists_(lists) {}

  bool has(uint32_t list) const { return list < lists_.size() && !lists_[list].empty(); }

  // Allocates a list. The caller writes the offsets and the marks.
  uint16_t* make(uint32_t list, size_t positions) {
    lists_[list] = {offsets_.begin() + used_, positions + blocks_};
    used_ += lists_[list].size();
    return lists_[list].data();
  }

  // Removes a list, and returns its full positions in memory from the pool.
  std::span<uint32_t> unpack(uint32_t list, ListPool& pool) {
    const size_t size = lists_[list].size() - blocks_;
    uint32_t* const positions = pool.take(size);
    const uint16_t* offset = lists_[list].data();
    for (uint32_t base = 0, done = 0; done < size; ++offset) {
      positions[done] = base + *offset;
      base += *offset == kMark ? kBlock : 0;
      done += *offset != kMark;
    }
    drop(list);
    return {positions, size};
  }

  void drop(uint32_t list) {
    const std::span gone = std::exchange(lists_[list], {});
    offsets_.release(gone.data(), gone.data() + gone.size(), kWorthReleasing);
  }

 private:
  static constexpr size_t kWorthReleasing = 1 << 16;  // A multiple of every usual page size.

  size_t blocks_ = 0, used_ = 0;
  Pages<uint16_t> offsets_;
  std::vector<std::span<uint16_t>> lists_;
};

}  // namespace isotok

// Memory for lists of positions, of which there are millions and most are short.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "pages.hpp"

namespace isotok {

// An allocator that cuts lists one after another from the smallest free range that fits. The memory
// of short lists is never reused, which costs less than keeping track of it.
class ListPool {
 public:
  // Maps one block for lists of this many positions. Mapping a block waits for other threads.
  void reserve(size_t size) { fresh_ = blocks_.emplace_back(size, Access::kInStretches); }

  uint32_t* take(size_t size) {
    if (current_.size() < size) {
      give_back(current_);
      const auto fitting = free_.lower_bound(size);
      if (fitting == free_.end()) {
        current_ = cut_fresh(size);
      } else {
        current_ = {fitting->second, fitting->first};
        free_.erase(fitting);
      }
    }
    return std::exchange(current_, current_.subspan(size)).data();
  }

  void give_back(std::span<uint32_t> list) {
    if (list.size() >= kWorthReusing) free_.emplace(list.size(), list.data());
  }

 private:
  using Stretch = std::span<uint32_t>;
  static constexpr size_t kFirstBlock = 1 << 12, kBlock = 1 << 22, kCut = 1 << 16,
                          kWorthReusing = 128;

  // Fresh memory costs nothing until it is used, so it is cut only as needed.
  Stretch cut_fresh(size_t least) {
    if (fresh_.size() < least) {
      // Blocks start small, since parity keeps a pool for each of its groups.
      const size_t usual = std::max(kFirstBlock, blocks_.empty() ? 0 : 2 * blocks_.back().size());
      reserve(std::max(least, std::min(usual, kBlock)));
    }
    // Short lists share a cut. What a longer list left over might fit no other.
    const Stretch cut = fresh_.first(least < kCut / 32 ? std::min(kCut, fresh_.size()) : least);
    fresh_ = fresh_.subspan(cut.size());
    blocks_.back().populate(cut.data(), fresh_.data());
    return cut;
  }

  std::vector<Pages<uint32_t>> blocks_;
  std::multimap<size_t, uint32_t*> free_;  // by size
  Stretch current_, fresh_;
};

}  // namespace isotok

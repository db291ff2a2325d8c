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
  static constexpr size_t kFirstBlock = 1 << 12, kBlock = 1 << 23, kWorthReusing = 128;

  // Fresh memory costs nothing until it is written, so it is cut only as needed.
  Stretch cut_fresh(size_t least) {
    const size_t size = std::max(least, kFirstBlock);
    if (fresh_.size() < size) {
      // Blocks start small, since parity keeps a pool for each of its groups.
      const size_t usual = blocks_.empty() ? kFirstBlock : 4 * blocks_.back().size();
      const auto& block = blocks_.emplace_back(std::max(size, std::min(usual, kBlock)));
      fresh_ = {block.begin(), block.end()};
    }
    return std::exchange(fresh_, fresh_.subspan(size)).first(size);
  }

  std::vector<Pages<uint32_t>> blocks_;
  std::multimap<size_t, uint32_t*> free_;  // by size
  Stretch current_, fresh_;
};

}  // namespace isotok

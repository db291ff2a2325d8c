// Memory for lists of positions, of which there are millions and most are short.
#pragma once

#include <algorithm>
#include <cstdint>
#include <queue>
#include <span>
#include <vector>

#include "pages.hpp"

namespace isotok {

// An allocator that cuts lists one after another from its largest free range. The memory of short
// lists is never reused, which costs less than keeping track of it.
class ListPool {
 public:
  uint32_t* take(size_t size) {
    if (current_.size() < size) {
      give_back(current_);
      if (free_.empty() || free_.top().size() < size) {
        // Blocks start small, since parity keeps a pool for each of its groups.
        const size_t usual = blocks_.empty() ? kFirstBlock : 4 * blocks_.back().size();
        const auto& block = blocks_.emplace_back(std::max(size, std::min(usual, kBlock)));
        free_.emplace(block.begin(), block.end());
      }
      current_ = free_.top();
      free_.pop();
    }
    return std::exchange(current_, current_.subspan(size)).data();
  }

  void give_back(std::span<uint32_t> list) {
    if (list.size() >= kWorthReusing) free_.push(list);
  }

 private:
  using Stretch = std::span<uint32_t>;
  static constexpr size_t kFirstBlock = 1 << 12, kBlock = 1 << 20, kWorthReusing = 128;
  struct Shorter {
    bool operator()(Stretch a, Stretch b) const { return a.size() < b.size(); }
  };

  std::vector<Pages<uint32_t>> blocks_;
  std::priority_queue<Stretch, std::vector<Stretch>, Shorter> free_;
  Stretch current_;
};

}  // namespace isotok

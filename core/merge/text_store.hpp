// Lasting copies of many short texts, with no allocation for each.
#pragma once

#include <algorithm>
#include <deque>
#include <string>
#include <string_view>

namespace isotok {

class TextStore {
 public:
  TextStore() = default;
  TextStore(const TextStore&) = delete;  // Views of a copy's texts would point into this store.

  // Copies a text into a block. A block never grows past its capacity, so the copy never moves.
  std::string_view keep(std::string_view text) {
    if (blocks_.empty() || text.size() > blocks_.back().capacity() - blocks_.back().size()) {
      blocks_.emplace_back().reserve(std::max(text.size(), kBlockSize));
    }
    const std::string_view block = blocks_.back().append(text);
    return block.substr(block.size() - text.size());
  }

 private:
  static constexpr size_t kBlockSize = 1 << 16;
  std::deque<std::string> blocks_;
};

}  // namespace isotok

// Which of two tokens goes first when their pairs have equal counts.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <vector>

namespace isotok {

// By key, then by tag. Python chooses both, and so the rule.
class TieOrder {
 public:
  void add(std::string_view key, uint32_t tag) {
    uint64_t start = 0;
    std::memcpy(&start, key.data(), std::min(key.size(), sizeof start));
    starts_.push_back(__builtin_bswap64(start));
    keys_.emplace_back(key, tag);
  }

  // The two keys end to end. The tag has `left_bits` of the left one's, and the right one's others.
  void add_joined(uint32_t left, uint32_t right, uint32_t left_bits) {
    add(keys_[left].first + keys_[right].first,
        (keys_[left].second & left_bits) | (keys_[right].second & ~left_bits));
  }

  size_t size() const { return keys_.size(); }

  bool before(uint32_t a, uint32_t b) const {
    return starts_[a] != starts_[b] ? starts_[a] < starts_[b] : keys_[a] < keys_[b];
  }

 private:
  std::vector<uint64_t> starts_;
  std::vector<std::pair<std::string, uint32_t>> keys_;
};

}  // namespace isotok

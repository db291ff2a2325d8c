// Which of two tokens goes first when their pairs have equal counts.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <vector>

namespace isotok {

// Tokens are compared by key, then by tag. Python sets the tie rule by what it gives for these.
class TieOrder {
 public:
  void add(std::string_view key, uint32_t tag) {
    uint64_t start = 0;
    std::memcpy(&start, key.data(), std::min(key.size(), sizeof start));
    starts_.push_back(__builtin_bswap64(start));
    keys_.emplace_back(key, tag);
  }

  const std::string& key(uint32_t token) const { return keys_.at(token).first; }
  uint32_t tag(uint32_t token) const { return keys_.at(token).second; }
  size_t size() const { return keys_.size(); }

  bool before(uint32_t a, uint32_t b) const {
    return starts_[a] != starts_[b] ? starts_[a] < starts_[b] : keys_[a] < keys_[b];
  }

 private:
  std::vector<uint64_t> starts_;  // each key's first 8 bytes, which settle most comparisons
  std::vector<std::pair<std::string, uint32_t>> keys_;
};

}  // namespace isotok

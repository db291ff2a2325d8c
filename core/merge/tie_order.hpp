// Which of two tokens goes first when their pairs have equal counts.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "merge/text_store.hpp"
#include "merge/units.hpp"

namespace isotok {

// Tokens are compared by key, then by tag. Python sets the tie rule by what it gives for these.
class TieOrder {
 public:
  void add(std::string_view key, uint32_t tag) { set(size(), key, tag); }

  // Describes the token that two others make. A tag is a place in a word, as in units.hpp. `token`
  // may be in use, or may be the next new one.
  void set_joined(uint32_t token, uint32_t left, uint32_t right) {
    set(token, joined_.assign(key(left)).append(key(right)),
        (tag(left) & kContinuesWord) | (tag(right) & kEndsWord));
  }

  std::string_view key(uint32_t token) const { return keys_.at(token).first; }
  uint32_t tag(uint32_t token) const { return keys_.at(token).second; }
  // The key's first 8 bytes, as a number. They settle most comparisons.
  uint64_t start(uint32_t token) const { return starts_[token]; }
  size_t size() const { return keys_.size(); }

  [[gnu::always_inline]] void prefetch(uint32_t token) const { __builtin_prefetch(&keys_[token]); }

  bool before(uint32_t a, uint32_t b) const {
    return starts_[a] != starts_[b] ? starts_[a] < starts_[b] : keys_[a] < keys_[b];
  }

 private:
  void set(size_t token, std::string_view key, uint32_t tag) {
    if (token == size()) starts_.emplace_back(), keys_.emplace_back();
    uint64_t start = 0;
    std::memcpy(&start, key.data(), std::min(key.size(), sizeof start));
    starts_.at(token) = __builtin_bswap64(start);
    keys_[token] = {texts_.keep(key), tag};
  }

  std::vector<uint64_t> starts_;
  std::vector<std::pair<std::string_view, uint32_t>> keys_;
  TextStore texts_;
  std::string joined_;  // a buffer, kept to save allocations
};

}  // namespace isotok

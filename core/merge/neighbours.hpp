// The tokens that were found to the left, or to the right, of a merged pair.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "merge/cursors.hpp"
#include "pages.hpp"

namespace isotok {

// Sums counts by neighbour in a dense array, so that the pair map is touched only once for each
// distinct neighbour. Between sums, the same array routes each position to its neighbour's list.
class Neighbours {
 public:
  struct Sum {
    union {
      uint64_t count;
      ListCursor cursor;
    };
    size_t positions;
  };

  explicit Neighbours(size_t tokens) : sums_(tokens), seen_(tokens + 1) {}

  void add(uint32_t token, uint64_t count) {
    Sum& sum = sums_[token];
    seen_[distinct_] = token;
    distinct_ += sum.positions == 0;
    sum.count += count;
    ++sum.positions;
  }

  // Like `add`, but `seen` lacks the token until `find_seen` is called.
  void add_unseen(uint32_t token, uint64_t count) {
    Sum& sum = sums_[token];
    sum = {{sum.count + count}, sum.positions + 1};
  }

  // Looks through the tokens below `stop`, and the last token, which is the separator.
  void find_seen(uint32_t stop) {
    const auto look_at = [&](uint32_t token) {
      if (sums_[token].positions) seen_[distinct_++] = token;
    };
    for (uint32_t token = 0; token < stop; ++token) look_at(token);
    look_at(sums_.size() - 1);
  }

  // Notes how many positions a token has, with no count and no cursor.
  void expect(uint32_t token, size_t positions) {
    seen_[distinct_++] = token;
    sums_[token].positions = positions;
  }
  void route(uint32_t token, uint32_t* list) { sums_[token].cursor = cursors_.at(list); }
  uint32_t* next_place(uint32_t token) { return cursors_.advance(sums_[token].cursor); }

  void clear() {
    for (const uint32_t token : seen()) sums_[token] = {};
    distinct_ = 0;
  }

  const Sum& operator[](uint32_t token) const { return sums_[token]; }
  std::span<const uint32_t> seen() const { return {seen_.begin(), distinct_}; }

 private:
  Pages<Sum> sums_;
  Pages<uint32_t> seen_;
  size_t distinct_ = 0;
  ListCursors cursors_;
};

using Sides = std::array<Neighbours, 2>;

}  // namespace isotok

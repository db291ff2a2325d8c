// The tokens that were found to the left, or to the right, of a merged pair.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "merge/list_pool.hpp"

namespace isotok {

// Sums counts by neighbour in a dense array, so that the pair map is touched only once for each
// distinct neighbour. Between sums, the same array routes each position to its neighbour's list.
class Neighbours {
 public:
  struct Sum {
    union {
      uint64_t count;
      void* cursor;  // where the next position goes; null for a pair that is not kept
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

  // Notes how many positions a token has, with no count and no cursor.
  void expect(uint32_t token, size_t positions) {
    seen_[distinct_++] = token;
    sums_[token].positions = positions;
  }
  void route(uint32_t token, uint32_t* list) { sums_[token].cursor = list; }
  uint32_t* next_place(uint32_t token) { return advance(sums_[token].cursor, unwanted_); }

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
  uint32_t unwanted_ = 0;
};

using Sides = std::array<Neighbours, 2>;

}  // namespace isotok

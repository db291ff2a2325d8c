// The tokens that were found to the left, or to the right, of a merged pair.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "pages.hpp"

namespace isotok {

// Sums by neighbour in a dense array, so that the pair map is touched once for each distinct one.
// After the counting, the same array routes each position to the list of its neighbour.
class alignas(64) Neighbours {
 public:
  struct Sum {
    uint64_t count;  // zero once the neighbour has a place in a list
    union {
      size_t size;     // while counting
      uint32_t* next;  // while positions are written; null for a pair that is not kept
    };
  };

  explicit Neighbours(size_t tokens) : sums_(tokens), seen_(tokens + 1) {}

  void add(uint32_t token, uint64_t count) {
    Sum& sum = sums_[token];
    seen_[distinct_] = token;
    distinct_ += sum.size == 0;
    sum.count += count;
    ++sum.size;
  }

  size_t unplaced(uint32_t token) const { return sums_[token].count ? sums_[token].size : 0; }

  // The token's positions will be written from `start` on. Returns where they end.
  uint32_t* place(uint32_t token, uint32_t* start) {
    const size_t size = unplaced(token);
    if (size) sums_[token].count = 0, sums_[token].next = start;
    return start + size;
  }

  void discard_unplaced() {
    for (const uint32_t token : seen()) {
      if (sums_[token].count) sums_[token].next = nullptr;
    }
  }

  void write(uint32_t token, uint32_t position) {
    uint32_t*& next = sums_[token].next;
    *(next ? next : &unwanted_) = position;
    next += next != nullptr;
  }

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

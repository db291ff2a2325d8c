// The tokens that one thread found to the left, or to the right, of the pairs that it merged.
#pragma once

#include <cstdint>
#include <span>

#include "pages.hpp"

namespace isotok {

// Sums by neighbour in a dense array, so that the pair map is touched once for each distinct one.
class Neighbours {
 public:
  struct Sum {
    uint64_t count;
    union {
      size_t size;     // while counting
      uint32_t* next;  // while positions are written; null for a pair that is not kept
    };
  };

  explicit Neighbours(size_t tokens) : sums_(tokens), seen_(tokens + 1) {}

  void add(uint32_t token, uint64_t count, size_t size) {
    Sum& sum = sums_[token];
    seen_[distinct_] = token;
    distinct_ += sum.size == 0;
    sum.count += count;
    sum.size += size;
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

  Sum& operator[](uint32_t token) { return sums_[token]; }
  std::span<const uint32_t> seen() const { return {seen_.begin(), distinct_}; }

 private:
  Pages<Sum> sums_;
  Pages<uint32_t> seen_;
  size_t distinct_ = 0;
  uint32_t unwanted_ = 0;
};

}  // namespace isotok

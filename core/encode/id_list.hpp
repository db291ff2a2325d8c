// A list of ids with spare room past its end, so that short runs can be copied without a loop.
#pragma once

#include <sys/mman.h>

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

namespace isotok::encode {

class IdList {
 public:
  size_t size() const { return size_; }

  // Where the next ids go. At least `room` fit there.
  uint32_t* end_with(size_t room) {
    if (ids_.size() < size_ + room) [[unlikely]]
      ids_.resize(size_ + std::max(room, std::min<size_t>(size_, 1 << 12)));
    return ids_.data() + size_;
  }
  void advance(size_t count) { size_ += count; }
  void push(uint32_t id) {
    *end_with(1) = id;
    advance(1);
  }

  // Faulting in small pages for a long list costs much of the time of filling it.
  void reserve(size_t size) {
    ids_.reserve(size);
#ifdef MADV_HUGEPAGE
    constexpr uintptr_t kHugePage = 2 << 20;
    const auto begin = reinterpret_cast<uintptr_t>(ids_.data());
    const uintptr_t first = (begin + kHugePage - 1) & -kHugePage;
    const uintptr_t last = (begin + size * sizeof(uint32_t)) & -kHugePage;
    if (first < last) madvise(reinterpret_cast<void*>(first), last - first, MADV_HUGEPAGE);
#endif
  }
  std::vector<uint32_t> take() {
    ids_.resize(std::exchange(size_, 0));
    return std::move(ids_);
  }

 private:
  std::vector<uint32_t> ids_;
  size_t size_ = 0;
};

}  // namespace isotok::encode

// Zeroed arrays. Large ones are taken straight from the system and given straight back.
#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <cstdlib>
#include <new>
#include <type_traits>
#include <utility>

namespace isotok {

// Tables that are probed at random spend much of their time on TLB misses, so these ask for huge
// pages. T must be valid when all its bytes are zero.
template <class T>
class Pages {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  Pages() = default;
  explicit Pages(size_t size) : size_(size) {
    if (size == 0) return;
    if (bytes() < kLarge) {
      items_ = static_cast<T*>(std::calloc(size, sizeof(T)));
      if (!items_) throw std::bad_alloc();
      return;
    }
    void* memory =
        mmap(nullptr, bytes(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) throw std::bad_alloc();
#ifdef MADV_HUGEPAGE
    madvise(memory, bytes(), MADV_HUGEPAGE);
#endif
    items_ = static_cast<T*>(memory);
  }
  Pages(Pages&& other) noexcept { *this = std::move(other); }
  Pages& operator=(Pages&& other) noexcept {
    std::swap(items_, other.items_);
    std::swap(size_, other.size_);
    return *this;
  }
  ~Pages() {
    if (bytes() < kLarge) {
      std::free(items_);
    } else {
      munmap(items_, bytes());
    }
  }

  size_t size() const { return size_; }
  size_t bytes() const { return size_ * sizeof(T); }
  T* begin() const { return items_; }
  T* end() const { return items_ + size_; }
  T& operator[](size_t i) const { return items_[i]; }

 private:
  // Below this, reused memory is cheaper than fresh pages.
  static constexpr size_t kLarge = 4 << 20;

  T* items_ = nullptr;
  size_t size_ = 0;
};

}  // namespace isotok

// Zeroed arrays. A large array is mapped from the system, and unmapped as soon as it is freed.
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <new>
#include <type_traits>
#include <utility>

namespace isotok {

// A table that is probed at random spends much of its time on TLB misses, so it asks for huge
// pages. An array that is used in stretches gains nothing from them, and they can be slow to get:
// the system may have to compact its memory, or a virtual machine to fetch it from its host.
enum class Access { kRandom, kInStretches };

// T must be valid when all its bytes are zero.
template <class T>
class Pages {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  Pages() = default;
  explicit Pages(size_t size, [[maybe_unused]] Access access = Access::kRandom) : size_(size) {
    if (size == 0) return;
    if (bytes() < kLarge) {
      items_ = static_cast<T*>(std::calloc(size, sizeof(T)));
      if (!items_) throw std::bad_alloc();
      return;
    }
    void* memory = map_aligned(mapped_bytes());
#ifdef MADV_HUGEPAGE
    if (access == Access::kRandom) madvise(memory, mapped_bytes(), MADV_HUGEPAGE);
#endif
    items_ = static_cast<T*>(memory);
  }
  Pages(Pages&& other) noexcept { *this = std::move(other); }
  Pages& operator=(Pages&& other) noexcept {
    std::swap(items_, other.items_);
    std::swap(size_, other.size_);
    std::swap(touched_, other.touched_);
    return *this;
  }
  ~Pages() {
    if (bytes() < kLarge) {
      std::free(items_);
    } else {
      munmap(items_, mapped_bytes());
    }
  }

  size_t size() const { return size_; }
  size_t bytes() const { return size_ * sizeof(T); }
  T* begin() const { return items_; }
  T* end() const { return items_ + size_; }
  T& operator[](size_t i) const { return items_[i]; }

  // Takes the memory of the first items now, and keeps their values. That suits a table whose slots
  // are read before they are written: the read would map a shared page of zeros, and the write
  // would then have to interrupt every thread to replace it.
  void touch(size_t items = SIZE_MAX) {
    const size_t stop = std::min(items, size_) * sizeof(T);
    for (; touched_ < stop; touched_ += kSmallPage) {
      // This counts as a write, though it changes nothing, and no read comes before it.
      uint8_t zero = 0;
      __atomic_compare_exchange_n(reinterpret_cast<uint8_t*>(items_) + touched_, &zero, 0, false,
                                  __ATOMIC_RELAXED, __ATOMIC_RELAXED);
    }
  }

  // Takes the memory of some items in one system call. That suits small pages, for which it costs
  // less than a fault each.
  void populate([[maybe_unused]] const T* from, [[maybe_unused]] const T* to) const {
#ifdef MADV_POPULATE_WRITE
    if (bytes() < kLarge) return;
    const uintptr_t page = sysconf(_SC_PAGESIZE);
    const uintptr_t start = reinterpret_cast<uintptr_t>(from) / page * page;
    madvise(reinterpret_cast<void*>(start), reinterpret_cast<uintptr_t>(to) - start,
            MADV_POPULATE_WRITE);
#endif
  }

  // Gives the memory of some items back to the system, in huge pages. Their values are lost.
  void release(const T* from, const T* to) {
    if (bytes() < kLarge) return;
    const uintptr_t start = round_up(reinterpret_cast<uintptr_t>(from), kHugePage);
    const uintptr_t stop = reinterpret_cast<uintptr_t>(to) / kHugePage * kHugePage;
    if (start < stop) madvise(reinterpret_cast<void*>(start), stop - start, MADV_DONTNEED);
  }

 private:
  static constexpr size_t kSmallPage = 4096, kHugePage = 2 << 20;
  // Below this, reused memory is cheaper than fresh pages.
  static constexpr size_t kLarge = kHugePage;

  static size_t round_up(size_t size, size_t unit) { return (size + unit - 1) / unit * unit; }

  // One huge page costs less than the faults of half as many bytes in small pages.
  size_t mapped_bytes() const {
    return bytes() % kHugePage < kHugePage / 2 ? bytes() : round_up(bytes(), kHugePage);
  }

  // The system gives huge pages only at multiples of their size.
  static void* map_aligned(size_t bytes) {
    bytes = round_up(bytes, sysconf(_SC_PAGESIZE));
    void* const memory = mmap(nullptr, bytes + kHugePage, PROT_READ | PROT_WRITE,
                              MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) throw std::bad_alloc();
    const auto address = reinterpret_cast<uintptr_t>(memory);
    const size_t before = round_up(address, kHugePage) - address;
    char* const aligned = static_cast<char*>(memory) + before;
    if (before) munmap(memory, before);
    munmap(aligned + bytes, kHugePage - before);
    return aligned;
  }

  T* items_ = nullptr;
  size_t size_ = 0, touched_ = 0;
};

}  // namespace isotok

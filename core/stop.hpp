// Cancellation of long native loops, as after Ctrl-C.
#pragma once

#include <atomic>
#include <cstdint>
#include <stdexcept>

namespace isotok {

class StopFlag {
 public:
  // The calling thread's loops throw once the flag is set. The flag must outlive the thread.
  void watch() const { watched_ = this; }
  void set() { is_set_ = true; }

  static void check() {
    if (!watched_) return check_signals();
    if (watched_->is_set_) throw std::runtime_error("stopped");
  }

  // For threads that watch no flag. The bindings make it run Python's signal handlers.
  static inline void (*check_signals)() = [] {};

 private:
  static inline thread_local const StopFlag* watched_ = nullptr;
  std::atomic<bool> is_set_ = false;
};

// Checks the flag once in many steps of a loop, and throws if it is set.
inline void heed_stop(uint64_t step) {
  if ((step & 0xFFFFF) == 0xFFFFF) [[unlikely]]
    StopFlag::check();
}

}  // namespace isotok

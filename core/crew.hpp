// A pool of threads for jobs that are too short to be worth starting a thread for.
#pragma once

#include <atomic>
#include <chrono>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "stop.hpp"

namespace isotok {

// The calling thread works too, and takes any part of a job that no helper has claimed. On a busy
// machine, a job is therefore about as slow as on one thread, but no slower.
class Crew {
 public:
  explicit Crew(size_t threads) {
    helpers_.reserve(threads);
    try {
      while (size() < threads) helpers_.emplace_back([this] { serve(); });
    } catch (const std::exception&) {
      // The system may allow fewer threads, as in a container that limits processes. Throwing would
      // skip the destructor, which joins the helpers that have started.
    }
  }
  ~Crew() {
    post(kStop);
    for (std::thread& helper : helpers_) helper.join();
  }

  size_t size() const { return helpers_.size() + 1; }

  template <class Job>
  void run(size_t parts, Job job) {
    if (parts == 1) return job(0);
    job_ = std::ref(job);
    parts_ = parts;
    unfinished_.store(parts);
    post(static_cast<int>(parts));
    while (take_part()) continue;
    for (int spins = 0; unfinished_.load(); ++spins) {
      spins < 20000 ? relax() : std::this_thread::yield();
    }
    if (error_) std::rethrow_exception(std::exchange(error_, nullptr));
  }

 private:
  static constexpr int kStop = -1;
  static constexpr std::chrono::microseconds kPatience{300};

  static void relax() {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    asm volatile("isb");  // Most Arm cores do nothing at all for `yield`.
#endif
  }

  void post(int value) {
    unclaimed_.store(value);
    unclaimed_.notify_all();
  }

  bool take_part() {
    int left = unclaimed_.load();
    while (left > 0 && !unclaimed_.compare_exchange_weak(left, left - 1)) continue;
    if (left <= 0) return false;
    try {
      job_(parts_ - left);
    } catch (...) {
      const std::scoped_lock lock(error_mutex_);
      if (!error_) error_ = std::current_exception();
      failed_.set();
    }
    unfinished_.fetch_sub(1);
    return true;
  }

  void serve() {
    using Clock = std::chrono::steady_clock;
    failed_.watch();
    while (unclaimed_.load() != kStop) {
      if (take_part()) continue;
      const auto give_up = Clock::now() + kPatience;
      while (unclaimed_.load() == 0 && Clock::now() < give_up) relax();
      unclaimed_.wait(0);
    }
  }

  std::function<void(size_t)> job_;
  size_t parts_ = 0;
  std::atomic<int> unclaimed_{0};
  std::atomic<size_t> unfinished_{0};
  std::mutex error_mutex_;
  std::exception_ptr error_;
  StopFlag failed_;
  std::vector<std::thread> helpers_;
};

}  // namespace isotok

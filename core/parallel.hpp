// Running one function on several threads.
#pragma once

#include <cstddef>
#include <exception>
#include <thread>
#include <vector>

namespace isotok {

// Calls work(0) ... work(threads - 1) at once, and rethrows the first exception by that order.
template <class Work>
void on_threads(size_t threads, Work&& work) {
  std::vector<std::exception_ptr> errors(threads ? threads : 1);
  const auto guarded = [&](size_t thread) {
    try {
      work(thread);
    } catch (...) {
      errors[thread] = std::current_exception();
    }
  };
  {
    std::vector<std::jthread> others;
    for (size_t thread = 1; thread < threads; ++thread) others.emplace_back(guarded, thread);
    guarded(0);
  }
  for (const auto& error : errors) {
    if (error) std::rethrow_exception(error);
  }
}

}  // namespace isotok

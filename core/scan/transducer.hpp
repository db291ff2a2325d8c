// A finite-state transducer that reads one byte and writes one byte at each step.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <stdexcept>
#include <utility>
#include <vector>

namespace isotok {

// The number of a state times 256. The first state is 0.
using State = uint32_t;

// It reads forward if kStep is 1, and backward if it is -1. Pointers are to the first byte read.
template <ptrdiff_t kStep>
class Transducer {
 public:
  static constexpr size_t kMostStates = 1024;

  // Entry `state + input` of the table holds `next state + output`.
  explicit Transducer(std::span<const uint32_t> table) : table_(table.begin(), table.end()) {
    if (table.empty() || table.size() % 256 || table.size() > kMostStates * 256 ||
        std::ranges::max(table) >= table.size()) {
      throw std::invalid_argument("not the table of a transducer");
    }
  }

  // Returns the state after the last byte.
  State run(State state, const uint8_t* in, uint8_t* out, size_t size) const {
    in_streams<512>(state, in, out, size);
    in_streams<128>(state, in, out, size);
    in_streams<24>(state, in, out, size);
    const uint32_t* const table = table_.data();
    for (; size; --size, in += kStep, out += kStep) *out = state = step(table, state, *in);
    return state & kStateBits;
  }

  std::vector<State> all_states() const {
    std::vector<State> states(table_.size() / 256);
    for (size_t i = 0; i < states.size(); ++i) states[i] = i * 256;
    return states;
  }

  // Replaces the states with the distinct states that these bytes lead them to.
  void follow(std::vector<State>& states, const uint8_t* in, size_t size) const {
    for (; size && states.size() > 1; --size, in += kStep) {
      bool seen[kMostStates];
      std::fill_n(seen, table_.size() / 256, false);
      size_t kept = 0;
      for (const State state : states) {
        states[kept] = step(table_.data(), state, *in) & kStateBits;
        kept += !std::exchange(seen[states[kept] / 256], true);
      }
      states.resize(kept);
    }
    for (; size; --size, in += kStep) states[0] = step(table_.data(), states[0], *in) & kStateBits;
  }

 private:
  static constexpr uint32_t kStateBits = ~uint32_t{255};
  static constexpr ptrdiff_t kStreams = 8, kWarmUp = 8;

  // An entry serves as a state, since its output is ignored.
  static uint32_t step(const uint32_t* table, uint32_t entry, uint8_t input) {
    return table[(entry & kStateBits) | input];
  }

  // A step waits for the load of the step before it, so several streams take turns. Every stream
  // but the first guesses its state from the few bytes before it. A wrong guess is then repaired.
  template <ptrdiff_t kLength>
  [[gnu::noinline]] void take_turns(State& state, const uint8_t* in, uint8_t* out) const {
    const uint32_t* const table = table_.data();
    constexpr ptrdiff_t kApart = kLength * kStep;
    uint32_t entries[kStreams] = {state}, guesses[kStreams], ends[kStreams];
    for (ptrdiff_t i = -kWarmUp * kStep; i != 0; i += kStep) {
#pragma GCC unroll 8
      for (ptrdiff_t k = 1; k < kStreams; ++k) {
        entries[k] = step(table, entries[k], in[k * kApart + i]);
      }
    }
#pragma GCC unroll 8
    for (ptrdiff_t k = 0; k < kStreams; ++k) guesses[k] = entries[k];
    for (ptrdiff_t i = 0; i != kApart; i += kStep) {
#pragma GCC unroll 8
      for (ptrdiff_t k = 0; k < kStreams; ++k) {
        out[k * kApart + i] = entries[k] = step(table, entries[k], in[k * kApart + i]);
      }
    }
#pragma GCC unroll 8
    for (ptrdiff_t k = 0; k < kStreams; ++k) ends[k] = entries[k];

    uint32_t truth = state;
    for (ptrdiff_t k = 0; k < kStreams; ++k) {
      uint32_t guess = guesses[k];
      const auto agree = [&] { return !((truth ^ guess) & kStateBits); };
      for (ptrdiff_t i = k * kApart; !agree() && i != (k + 1) * kApart; i += kStep) {
        guess = step(table, guess, in[i]);
        out[i] = truth = step(table, truth, in[i]);
      }
      if (agree()) truth = ends[k];
    }
    state = truth;
  }

  template <ptrdiff_t kLength>
  void in_streams(State& state, const uint8_t*& in, uint8_t*& out, size_t& size) const {
    constexpr ptrdiff_t kTaken = kStreams * kLength;
    for (; size >= kTaken; size -= kTaken, in += kTaken * kStep, out += kTaken * kStep) {
      take_turns<kLength>(state, in, out);
    }
  }

  std::vector<uint32_t> table_;
};

}  // namespace isotok

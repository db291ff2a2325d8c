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

// The place of a state's row in its transducer's table. The first state is 0.
using State = uint32_t;

// It reads forward if kStep is 1, and backward if it is -1. Pointers are to the first byte read.
template <ptrdiff_t kStep>
class Transducer {
 public:
  static constexpr size_t kMostStates = 1024;

  // Entry `256 * state + input` of the table holds `256 * next state + output`.
  explicit Transducer(std::span<const uint32_t> table) : table_(table.size() / 256 * kRow) {
    if (table.empty() || table.size() % 256 || table.size() > kMostStates * 256 ||
        std::ranges::max(table) >= table.size()) {
      throw std::invalid_argument("not the table of a transducer");
    }
    for (size_t i = 0; i < table.size(); ++i) {
      table_[i / 256 * kRow + i % 256] = table[i] / 256 * kRow << 8 | table[i] % 256;
    }
  }

  // Returns the state after the last byte.
  State run(State state, const uint8_t* in, uint8_t* out, size_t size) const {
    in_streams<512>(state, in, out, size);
    in_streams<128>(state, in, out, size);
    in_streams<24>(state, in, out, size);
    const uint32_t* const table = table_.data();
    for (; size; --size, in += kStep, out += kStep) *out = step(table, state, *in);
    return state;
  }

  std::vector<State> all_states() const {
    std::vector<State> states(table_.size() / kRow);
    for (size_t i = 0; i < states.size(); ++i) states[i] = i * kRow;
    return states;
  }

  // Replaces the states with the distinct states that these bytes lead them to.
  void follow(std::vector<State>& states, const uint8_t* in, size_t size) const {
    for (; size && states.size() > 1; --size, in += kStep) {
      bool seen[kMostStates];
      std::fill_n(seen, table_.size() / kRow, false);
      size_t kept = 0;
      for (State state : states) {
        step(table_.data(), state, *in);
        states[kept] = state;
        kept += !std::exchange(seen[state / kRow], true);
      }
      states.resize(kept);
    }
    for (; size; --size, in += kStep) step(table_.data(), states[0], *in);
  }

 private:
  // Rows are padded by a cache line. Otherwise the same entry of every row would crowd a few sets
  // of the cache, and a pattern that counts goes through many rows on one input.
  static constexpr size_t kRow = 256 + 16;
  static constexpr ptrdiff_t kStreams = 8, kWarmUp = 8;

  // Moves the state on, and returns the output.
  static uint8_t step(const uint32_t* table, State& state, uint8_t input) {
    const uint32_t entry = table[state + input];
    state = entry >> 8;
    return entry;
  }

  // A step waits for the load of the step before it, so several streams take turns. Every stream
  // but the first guesses its state from the few bytes before it. A wrong guess is then repaired.
  template <ptrdiff_t kLength>
  [[gnu::noinline]] void take_turns(State& state, const uint8_t* in, uint8_t* out) const {
    const uint32_t* const table = table_.data();
    constexpr ptrdiff_t kApart = kLength * kStep;
    State states[kStreams] = {state}, guesses[kStreams], ends[kStreams];
    for (ptrdiff_t i = -kWarmUp * kStep; i != 0; i += kStep) {
#pragma GCC unroll 8
      for (ptrdiff_t k = 1; k < kStreams; ++k) {
        step(table, states[k], in[k * kApart + i]);
      }
    }
#pragma GCC unroll 8
    for (ptrdiff_t k = 0; k < kStreams; ++k) guesses[k] = states[k];
    for (ptrdiff_t i = 0; i != kApart; i += kStep) {
#pragma GCC unroll 8
      for (ptrdiff_t k = 0; k < kStreams; ++k) {
        out[k * kApart + i] = step(table, states[k], in[k * kApart + i]);
      }
    }
#pragma GCC unroll 8
    for (ptrdiff_t k = 0; k < kStreams; ++k) ends[k] = states[k];

    State truth = state;
    for (ptrdiff_t k = 0; k < kStreams; ++k) {
      State guess = guesses[k];
      for (ptrdiff_t i = k * kApart; truth != guess && i != (k + 1) * kApart; i += kStep) {
        step(table, guess, in[i]);
        out[i] = step(table, truth, in[i]);
      }
      if (truth == guess) truth = ends[k];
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

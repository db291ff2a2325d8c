// The rules of rules.hpp as arithmetic on bit masks, with a bit for each byte of a window of text.
//
// A window starts at a word. If the text goes on past it, every word start found is a true one,
// and none is missed before the last, which is where the next window begins.
#pragma once

#include <bit>

#include "scan/mask.hpp"
#include "scan/rules.hpp"

namespace isotok {

// One short of the mask's width, so that a carry out of the last byte has somewhere to land.
inline constexpr size_t kWindowBytes = 63;

// All bytes of a character have its class. Only ASCII is ever a number, a space or a newline
// here: a window stops short of other such characters, and leaves them to the portable rule.
struct Window {
  Bytes begin, text_end;
  size_t size;
  Mask letter, number, space, newline, other, punctuation;
  Mask plain_space, apostrophe, continuation;

  Mask all() const { return (Mask{1} << size) - 1; }
  bool open() const { return begin + size < text_end; }
};

inline Mask run_starts(Mask mask) { return mask & ~(mask << 1); }

// The bit just past each run of `runs` that holds a seed at its start.
inline Mask past_runs(Mask runs, Mask seeds) { return (runs + seeds) & ~runs; }

template <bool kAnyCase>
Mask with_contractions(const Window& window, Mask starts) {
  for (Mask left = starts & window.apostrophe; left; left &= left - 1) {
    const Bytes at = window.begin + std::countr_zero(left);
    const Mask bit = left & -left;
    const size_t length = contraction_end<kAnyCase>(at, window.text_end) - at;
    if (length) starts = (starts & ~(bit << 1)) | bit << length;
  }
  return starts & window.all();
}

inline Mask word_starts(const Gpt2Rule&, const Window& w) {
  const Mask blank = w.space | w.newline, solid = w.all() & ~blank;
  const Mask runs = run_starts(w.letter) | run_starts(w.number) | run_starts(w.other);
  return with_contractions<false>(
      w, (runs & ~(w.plain_space << 1)) | run_starts(blank) | (blank & solid >> 1));
}

inline Mask word_starts(const Llama3Rule& rule, const Window& w) {
  const Mask solid = w.all() & ~(w.space | w.newline);
  const Mask other = run_starts(w.other) & ~(w.plain_space << 1);
  const Mask led = past_runs(w.continuation, other << 1) | w.space << 1;
  Mask starts = other | (run_starts(w.letter) & ~led) | (w.space & solid >> 1);

  // Newlines right after punctuation belong to it. Other blanks run on to their last newline.
  const Mask free_newline = w.newline & (w.newline + (w.newline & w.other << 1));
  Mask indents = w.space & free_newline << 1;
  Mask not_last = past_runs(w.space, indents) & (w.newline | Mask{w.open()} << w.size);
  for (; not_last; not_last &= not_last - 1) {
    indents ^= std::bit_floor(indents & ((not_last & -not_last) - 1));
  }
  starts |= run_starts(w.space | free_newline) | indents;

  if (rule.digits == 1) return with_contractions<true>(w, starts | w.number);
  const Mask fourth = w.number & w.number << 1 & w.number << 2 & w.number << 3;
  for (Mask group = run_starts(w.number); group; group = group << 3 & fourth) starts |= group;
  return with_contractions<true>(w, starts);
}

inline Mask word_starts(const RunRule&, const Window& w) {
  return run_starts(w.letter) | run_starts(w.other) | run_starts(w.space) |
         (w.punctuation & ~w.continuation);
}

}  // namespace isotok

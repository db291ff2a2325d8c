// The rules of rules.hpp as arithmetic on the bit masks of a window.
//
// A window starts at a word. If the text goes on past the window, every word start found is a true
// one, and no start is missed before the last one found. The next window begins at that last start.
// Bits outside `all` are ignored.
#pragma once

#include <type_traits>

#include "scan/rules.hpp"
#include "scan/window.hpp"

#ifdef ISOTOK_VECTOR
namespace isotok {

// The bit just past the contraction at the lowest of these apostrophes, or that apostrophe's own
// bit if it starts none.
template <bool kAnyCase>
Mask past_contraction(const auto& w, Mask apostrophes) {
  const Bytes at = w.begin + std::countr_zero(apostrophes);
  return (apostrophes & -apostrophes) << (contraction_end<kAnyCase>(at, w.text_end) - at);
}

template <bool kAnyCase>
ISOTOK_VECTOR Mask with_contractions(const auto& w, Mask starts) {
  for (Mask left = starts & w.equal_to('\''); left; left &= left - 1) {
    const Mask apostrophe = left & -left, next = past_contraction<kAnyCase>(w, left);
    if (next != apostrophe) starts = (starts & ~(apostrophe << 1)) | next;
  }
  return starts;
}

// \p{N}{1,3}
Mask groups_of_three(const auto& w, Mask number) {
  const Mask firsts = run_starts(number);
  Mask starts = 0;
  if (number & w.wide.bytes) [[unlikely]] {
    for (Mask group = firsts; group;) {
      starts |= group;
      for (int digit = 0; digit < 3; ++digit) group = w.next_characters(group) & number;
    }
    return starts;
  }
  // The groups of a run all start at the same place modulo three.
  constexpr Mask kEveryThird = 0x9249249249249249;
  for (const Mask phase : {kEveryThird, kEveryThird << 1, kEveryThird << 2}) {
    starts |= number & ~(number + (firsts & phase)) & phase;
  }
  return starts;
}

// \s*[\r\n]+|\s+(?!\S)|\s+, where `solid` is what \S matches.
Mask blank_starts(const auto& w, Mask space, Mask newline, Mask solid) {
  // Spaces start a word after the last newline, which is unknown if they reach an open end.
  const Mask settled = (Mask{1} << std::bit_width(w.all & ~space)) - 1;
  Mask indents = space & newline << 1 & (w.end ? w.all : settled);
  indents ^= runs_before(space, indents, newline);
  return run_starts(space | newline) | indents | w.first_bytes(space & solid >> 1);
}

// GPT-2's rule works on a window that starts anywhere, but for a margin at each end. It looks ahead
// by one character, and behind by a contraction and the character before that.
template <class Rule>
inline constexpr bool kLooksOnlyNearby = std::is_same_v<Rule, Gpt2Rule>;
inline constexpr size_t kBytesAhead = 4, kBytesBehind = 3 + 4;

ISOTOK_VECTOR Mask word_starts(const Gpt2Rule&, auto& w) {
  const Mask letter = w.of(kLetter), number = w.of(kNumber), blank = w.of(kSpace, kNewline);
  const Mask solid = w.all & ~blank, other = solid & ~(letter | number);
  const Mask runs = run_starts(letter) | run_starts(number) | run_starts(other);
  const Mask blanks = run_starts(blank) | w.first_bytes(blank & solid >> 1);
  return with_contractions<false>(w, (runs & ~(w.equal_to(' ') << 1)) | blanks);
}

ISOTOK_VECTOR Mask word_starts(const Llama3Rule& rule, auto& w) {
  const Mask letter = w.of(kLetter), number = w.of(kNumber);
  const Mask space = w.of(kSpace), newline = w.of(kNewline);
  const Mask solid = w.all & ~(space | newline), other = solid & ~(letter | number);
  const Mask others = run_starts(other) & ~(w.equal_to(' ') << 1);
  const Mask letters = run_starts(letter) & ~(w.next_characters(others) | space << 1);
  const Mask numbers =
      rule.digits == 1 ? number & ~w.wide.continuations : groups_of_three(w, number);
  // Newlines right after punctuation belong to it.
  const Mask blanks = blank_starts(w, space, newline & ~runs_from(newline, other << 1), solid);
  return with_contractions<true>(w, others | letters | numbers | blanks);
}

ISOTOK_VECTOR Mask word_starts(const O200kRule&, auto& w) {
  const Mask upper = w.of(kUpper), lower = w.of(kLower), number = w.of(kNumber);
  const Mask space = w.of(kSpace), newline = w.of(kNewline);
  const Mask mark = w.wide.of(kMark), caseless = w.wide.of(kLetter) | mark;
  const Mask letter = upper | lower | caseless;
  const Mask solid = w.all & ~(space | newline), other = solid & ~(letter | number);

  // Punctuation takes the newlines and slashes that follow it.
  const Mask tail = runs_from(newline | w.equal_to('/'), newline & other << 1);
  const Mask others = run_starts(other & ~tail) & ~(w.equal_to(' ') << 1);
  Mask letters = run_starts(letter) & ~(w.next_characters(others) | space << 1);
  // Capitals start a word after lower case. So do those that end a run, after a caseless letter.
  letters |= upper & past_runs(caseless, lower << 1);
  letters |= runs_before(upper, upper & caseless << 1, (w.all & ~letter) | w.end);
  Mask starts = others | letters | groups_of_three(w, number) |
                blank_starts(w, space, newline & ~tail, solid);

  // A mark may count as punctuation, and a contraction changes how the letters after it split.
  if (const Mask unclear = mark & other << 1) w.stop_at(unclear);
  for (Mask left = w.equal_to('\'') & letter << 1; left; left &= left - 1) {
    if (const Mask next = past_contraction<true>(w, left); next != (left & -left)) {
      w.stop_at(next << 1);
      return (starts & before_first(left)) | next;
    }
  }
  return starts;
}

ISOTOK_VECTOR Mask word_starts(const DeepSeekRule&, auto& w) {
  const Mask letter = w.of(kLetter), punctuation = w.of(kPunctuation), number = w.of(kNumber);
  const Mask space = w.of(kSpace), newline = w.of(kNewline);
  const Mask ideograph = w.wide.of(kLetter | kIdeographic);

  // ASCII punctuation leads ASCII letters only, so any other letter after those starts a word.
  const Mask signs = run_starts(punctuation) & ~(w.equal_to(' ') << 1);
  const Mask ascii_letter = letter & ~w.wide.bytes, led = ascii_letter & signs << 1;
  const Mask letters =
      (run_starts(letter) & ~(led | space << 1)) | (letter & past_runs(ascii_letter, led));
  const Mask free_newline = newline & ~runs_from(newline, punctuation << 1);
  const Mask starts = signs | letters | run_starts(ideograph) | groups_of_three(w, number) |
                      blank_starts(w, space, free_newline, letter | punctuation);

  // Control characters, and the few signs among the ideographs, are left to the portable rule.
  const Mask rest = w.all & ~(letter | punctuation | number | space | newline | ideograph);
  if (rest) [[unlikely]] {
    w.stop_at(rest);
  }
  return starts;
}

ISOTOK_VECTOR Mask word_starts(const ScriptRule&, auto& w) {
  const Mask number = w.of(kNumber), space = w.of(kSpace), newline = w.of(kNewline);
  const Mask other = w.of(kOther), mark = w.wide.of(kMark), common = w.of(kFirstScript);
  const Mask scripts = w.all & ~(number | space | newline | other | mark);

  const auto runs_of = [mark](Mask script) {
    return run_starts(script | runs_from(mark, script << 1));
  };
  Mask runs = runs_of(common), left = scripts & ~common;
  while (const Mask wide = left & w.wide.bytes & ~w.wide.continuations) {
    const Mask script = w.of(w.classes.at(w.begin + std::countr_zero(wide)));
    runs |= runs_of(script);
    left &= ~(script | (wide & -wide));  // Bad UTF-8 must not loop for ever.
  }
  runs |= runs_of(left);  // What is left is ASCII, which has only one more script.

  return (runs & ~(space << 1)) | run_starts(space) | w.first_bytes(space & scripts >> 1) |
         (run_starts(mark) & ~(scripts << 1)) | run_starts(newline) | run_starts(other) |
         (number & ~w.wide.continuations);
}

ISOTOK_VECTOR Mask word_starts(const RunRule&, auto& w) {
  const Mask letter = w.of(kLetter), space = w.of(kSpace), punctuation = w.of(kPunctuation);
  return run_starts(letter) | run_starts(~(letter | space | punctuation)) | (space ^ space << 1) |
         (punctuation & ~w.wide.continuations);
}

}  // namespace isotok
#endif

// A scanner that classifies 64 bytes at once, for the rules that window.hpp has a form of.
//
// Its code is the same for AVX2 and NEON. On any other processor, ISOTOK_VECTOR stays undefined.
#pragma once

#if defined(__x86_64__)
#include "scan/avx2.hpp"
#elif defined(__AARCH64EL__)
#include "scan/neon.hpp"
#endif

#ifdef ISOTOK_VECTOR
#include <algorithm>

#include "scan/portable.hpp"
#include "scan/window.hpp"

namespace isotok {

template <class Rule>
class VectorScanner final : public PortableScanner<Rule> {
  using Base = PortableScanner<Rule>;

 public:
  VectorScanner(std::span<const uint8_t> classes, Rule rule) : Base(classes, rule) {
    for (uint8_t byte = 0; byte < 128; ++byte) ascii_.at(classes[byte]).add(byte);
  }

  std::string_view instruction_set() const override { return kInstructionSet; }

  ISOTOK_VECTOR __attribute__((flatten)) void scan(Cursor& position,
                                                   WordBatch& batch) const override {
    Cursor cursor = position;  // a local copy can stay in registers
    size_t size = 0;
    while (size < WordBatch::kTarget && cursor.more()) {
      const Bytes at = cursor.at, end = cursor.row_end();
      Bytes next = at;
      if (cursor.column_end() - at >= 64) next = take_window(read(at, end), batch, size);
      cursor.at = next != at ? next : Base::take_word(at, end, batch, size);
    }
    Base::finish(position = cursor, batch, size);
  }

 private:
  // Takes the words known to end inside the window, and returns the start of the next.
  ISOTOK_VECTOR Bytes take_window(const Window& window, WordBatch& batch, size_t& size) const {
    const Mask starts = word_starts(this->rule_, window);
    const size_t known = window.open() ? std::bit_width(starts | 1) - 1 : window.size;
    Mask begins = starts & ((Mask{1} << known) - 1);
    if constexpr (Base::kDropsSpaces) {
      const Mask ends = (begins | Mask{1} << known) & ~window.space << 1;
      write_places(window.begin, ends, batch.own_ends + size);
      begins &= ~window.space;
    }
    write_places(window.begin, begins, batch.begins + size);
    size += std::popcount(begins);
    return window.begin + known;
  }

  ISOTOK_VECTOR Window read(Bytes at, Bytes end) const {
    const ByteVector bytes(at);
    Window w{};
    w.begin = at;
    w.text_end = end;
    w.size = std::min<size_t>(kWindowBytes, end - at);
    w.letter = bytes.members_of(ascii_[kLetter]);
    w.space = bytes.members_of(ascii_[kSpace]);
    if constexpr (Base::kDropsSpaces) {
      w.punctuation = bytes.members_of(ascii_[kPunctuation]);
    } else {
      w.number = bytes.members_of(ascii_[kNumber]);
      w.newline = bytes.members_of(ascii_[kNewline]);
      w.plain_space = bytes.equal_to(' ');
      w.apostrophe = bytes.equal_to('\'');
    }
    if (const Mask wide = bytes.beyond_ascii(); wide & w.all()) {
      w.continuation = bytes.continuations();
      classify_wide(w, wide);
    }
    for (Mask* mask : {&w.letter, &w.number, &w.space, &w.newline, &w.punctuation}) {
      *mask &= w.all();
    }
    w.other = w.all() & ~(w.letter | w.number | w.space | w.newline | w.punctuation);
    return w;
  }

  // Most characters beyond ASCII are letters, so all start as such and the rest are put right.
  ISOTOK_VECTOR void classify_wide(Window& w, Mask wide) const {
    if (w.open()) w.size = std::bit_width((~w.continuation & (2 * w.all() + 1)) | 1) - 1;
    w.letter |= wide;
    for (Mask leads = wide & ~w.continuation & w.all(); leads; leads &= leads - 1) {
      const int place = std::countr_zero(leads);
      const Character character = read_character(w.begin + place, w.text_end);
      const uint8_t kind = this->classes_.of(character.code);
      if (kind == kLetter) [[likely]] {
        continue;
      }
      if (kind == kNumber || kind == kSpace) {
        w.size = place;
        return;
      }
      const Mask bytes = ((Mask{1} << character.length) - 1) << place;
      w.letter &= ~bytes;
      if (kind == kPunctuation) w.punctuation |= bytes;
    }
  }

  std::array<AsciiSet, kPunctuation + 1> ascii_{};
};

}  // namespace isotok
#endif

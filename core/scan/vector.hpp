// A scanner that finds all the words of a window at once. Its code is the same for AVX2 and NEON.
#pragma once

#include "scan/portable.hpp"
#include "scan/word_starts.hpp"

#ifdef ISOTOK_VECTOR
namespace isotok {

template <class Rule>
class VectorScanner final : public PortableScanner<Rule> {
  using Base = PortableScanner<Rule>;

 public:
  VectorScanner(std::span<const uint8_t> classes, Rule rule) : Base(classes, rule) {
    for (uint8_t byte = 0; byte < 128; ++byte) ascii_[classes[byte]].add(byte);
  }

  std::string_view instruction_set() const override { return kInstructionSet; }

  ISOTOK_VECTOR __attribute__((flatten)) void scan(Cursor& position,
                                                   WordBatch& batch) const override {
    Place cursor = position;  // a local copy can stay in registers
    size_t size = 0;
    while (size < WordBatch::kTarget && cursor.more()) {
      const Bytes end = cursor.row_end(), readable_end = cursor.column_end();
      Bytes at = cursor.at;
      if constexpr (kLooksOnlyNearby<Rule>) {
        if (end - at >= 4 * kWindowReach) at = take_in_strides(at, end, batch, size);
      }
      while (size < WordBatch::kTarget && at < end) {
        const Bounds found = readable_end - at >= kWindowReach ? bounds_at(at, end) : Bounds{};
        at = found.starts > 1 ? take_words(at, found, batch, size)
                              : Base::take_word(at, end, batch, size);
      }
      cursor.at = at;
    }
    static_cast<Place&>(position) = cursor;
    Base::finish(cursor, batch, size);
  }

 private:
  // The word boundaries in one window. The last start only marks the end of the word before it.
  struct Bounds {
    Mask starts, dropped;
  };

  ISOTOK_VECTOR Bounds bounds_at(Bytes at, Bytes end) const {
    const Mask past = Mask{1} << std::min(kWindowBytes, end - at);
    return bounds_at(at, end, past - 1, end - at <= kWindowBytes ? past : 0);
  }

  ISOTOK_VECTOR Bounds bounds_at(Bytes at, Bytes end, Mask all, Mask last) const {
    const ByteVector text(at);
    if (text.beyond_ascii() & all) {
      return bounds_in<WideCharacters>(
          {at, end, all, last, text, ascii_, wide_, {wide_, at, text, all}});
    }
    return bounds_in<NoWideCharacters>({at, end, all, last, text, ascii_, wide_, {}});
  }

  template <class Wide>
  ISOTOK_VECTOR Bounds bounds_in(Window<Wide> window) const {
    const Mask starts = word_starts(this->rule_, window);
    return {(starts & window.all) | window.end | 1, Base::kDropsSpaces ? window.of(kSpace) : 0};
  }

  // Adds the words of one window to the batch. Returns the start of the first word left over.
  ISOTOK_VECTOR static Bytes take_words(Bytes at, Bounds found, WordBatch& batch, size_t& size) {
    const size_t known = std::bit_width(found.starts) - 1;
    Mask begins = found.starts ^ Mask{1} << known;
    if constexpr (Base::kDropsSpaces) {
      write_places(at, found.starts & ~found.dropped << 1, batch.own_ends + size);
      begins &= ~found.dropped;
    }
    write_places(at, begins, batch.begins + size);
    size += std::popcount(begins);
    return at + known;
  }

  // Adds the words of many overlapping windows to the batch. A window need not start at a word, so
  // no window waits for the one before it. The words are written afterwards, for the reason in
  // in_groups.hpp. The text must fill at least one window.
  ISOTOK_VECTOR Bytes take_in_strides(Bytes at, Bytes end, WordBatch& batch, size_t& size) const {
    struct Found {
      Bytes at;
      Mask starts;
    } windows[256];
    Found* past = windows;
    size_t total = size;
    for (Mask unseen = ~Mask{0};
         total < WordBatch::kTarget && past < std::end(windows) && end - at >= kWindowReach;
         unseen = ~Mask{0} << kBytesBehind) {
      const size_t settled = 64 - (ByteVector(at).beyond_ascii() ? kBytesAhead : 1);
      const Mask starts =
          bounds_at(at, end, ~Mask{0}, 0).starts & unseen & ((Mask{1} << settled) - 1);
      *past++ = {at, starts};
      total += std::popcount(starts);
      at += settled - kBytesBehind;
    }
    for (const auto [base, starts] : std::span(windows, past)) {
      write_places(base, starts, batch.begins + size);
      size += std::popcount(starts);
    }
    return batch.begins[--size];
  }

  AsciiClasses ascii_{};
  WideClasses wide_{this->classes_};
};

}  // namespace isotok
#endif

// Each split as a pure function from the start of a word to its end.
//
// No pattern looks behind, so a word depends on nothing before it. These functions define the
// result; the vector scanner is a shortcut that falls back on them.
#pragma once

#include "scan/classes.hpp"

namespace isotok {

using Bytes = const uint8_t*;

inline bool is_blank(uint8_t kind) { return kind == kSpace || kind == kNewline; }
inline bool is_ascii_letter(uint8_t byte) { return static_cast<uint8_t>((byte | 32) - 'a') < 26; }

// 's|'t|'re|'ve|'m|'ll|'d, or `at` if there is none.
template <bool kAnyCase>
Bytes contraction_end(Bytes at, Bytes end) {
  if (end - at < 2 || *at != '\'') return at;
  const auto fold = [](uint8_t byte) { return kAnyCase && byte < 128 ? byte | 32 : byte; };
  const int first = fold(at[1]), second = end - at > 2 ? fold(at[2]) : 0;
  if (first == 's' || first == 't' || first == 'm' || first == 'd') return at + 2;
  if ((first == 'r' || first == 'v') && second == 'e') return at + 3;
  if (first == 'l' && second == 'l') return at + 3;
  const bool long_s = first == 0xC5 && second == 0xBF;  // U+017F folds to s
  return kAnyCase && long_s ? at + 3 : at;
}

// \s+(?!\S)|\s+, after \s*[\r\n]+ if kLinesFirst. The text counts as ending at a class that
// `ends_text` accepts.
template <bool kLinesFirst, class EndsText>
Bytes blank_end(const Classes& classes, Bytes start, Bytes end, EndsText ends_text) {
  Bytes at = start, last = start, line_end = nullptr;
  Classified character = classes.read(at, end);
  for (; is_blank(character.kind); character = classes.read(at, end)) {
    last = at;
    at = character.next;
    if (kLinesFirst && character.kind == kNewline) line_end = at;
  }
  if (line_end) return line_end;
  return last == start || ends_text(character.kind) ? at : last;
}

inline constexpr auto kAtEnd = [](uint8_t kind) { return kind == kEnd; };

struct Gpt2Rule {
  Bytes word_end(const Classes& classes, Bytes at, Bytes end) const {
    if (Bytes stop = contraction_end<false>(at, end); stop != at) return stop;
    const Classified first = classes.read(at + (*at == ' '), end);
    if (first.kind == kEnd || is_blank(first.kind)) {
      return blank_end<false>(classes, at, end, kAtEnd);
    }
    return classes.skip(first.next, end, first.kind);
  }
};

// The split of Llama 3. It also serves qwen2 (one digit at a time) and multilingual (one digit at a
// time, with marks classed as letters).
struct Llama3Rule {
  size_t digits;

  Bytes word_end(const Classes& classes, Bytes at, Bytes end) const {
    if (Bytes stop = contraction_end<true>(at, end); stop != at) return stop;
    const Classified first = classes.read(at, end);
    if (first.kind == kLetter) return classes.skip(first.next, end, kLetter);
    if (first.kind == kNumber) return classes.skip(at, end, kNumber, digits);
    const Classified second = classes.read(first.next, end);
    if (first.kind != kNewline && second.kind == kLetter) {
      return classes.skip(second.next, end, kLetter);
    }
    if (first.kind == kOther || (*at == ' ' && second.kind == kOther)) {
      return classes.skip(classes.skip(first.next, end, kOther), end, kNewline);
    }
    return blank_end<true>(classes, at, end, kAtEnd);
  }
};

// The split of o200k. Here kLetter is a letter without case. Like a mark, such a letter may stand
// among upper or lower case.
struct O200kRule {
  static bool is_caseless(uint8_t kind) { return kind == kLetter || kind == kMark; }
  static bool is_word(uint8_t kind) {
    return is_caseless(kind) || kind == kUpper || kind == kLower;
  }

  static Bytes letters_end(const Classes& classes, Bytes at, Bytes end) {
    Bytes caseless_end = nullptr;
    Classified character = classes.read(at, end);
    for (; character.kind == kUpper || is_caseless(character.kind);
         character = classes.read(at, end)) {
      at = character.next;
      if (character.kind != kUpper) caseless_end = at;
    }
    // With no lower case to follow, the pattern backs up to the last character that can act as it.
    if (character.kind != kLower) return caseless_end ? caseless_end : at;
    return classes.skip_if(at, end, [](uint8_t k) { return k == kLower || is_caseless(k); });
  }

  Bytes word_end(const Classes& classes, Bytes at, Bytes end) const {
    const Classified first = classes.read(at, end);
    if (first.kind == kNumber) return classes.skip(at, end, kNumber, 3);
    if (is_word(first.kind)) return contraction_end<true>(letters_end(classes, at, end), end);
    const Classified second = classes.read(first.next, end);
    if (first.kind != kNewline && is_word(second.kind)) {
      return contraction_end<true>(letters_end(classes, first.next, end), end);
    }
    if (first.kind == kOther || (*at == ' ' && second.kind == kOther)) {
      at = classes.skip_if(first.next, end, [](uint8_t k) { return k == kOther || k == kMark; });
      while (at < end && (*at == '\r' || *at == '\n' || *at == '/')) ++at;
      return at;
    }
    return blank_end<true>(classes, at, end, kAtEnd);
  }
};

// DeepSeek's three splits in one rule. The first two cut out digits and ideographs, so for the
// third the text ends wherever digits or ideographs start or stop. Letters include marks, and
// punctuation includes symbols.
struct DeepSeekRule {
  Bytes word_end(const Classes& classes, Bytes at, Bytes end) const {
    const Classified first = classes.read(at, end);
    if (first.kind == kNumber) return classes.skip(at, end, kNumber, 3);
    const uint8_t zone = first.kind & kIdeographic;
    const uint8_t letter = kLetter | zone, punctuation = kPunctuation | zone, other = kOther | zone;
    if (first.kind == letter) return classes.skip(first.next, end, letter);
    if (first.kind == kPunctuation && *at < 128 && at + 1 < end && is_ascii_letter(at[1])) {
      for (++at; at < end && is_ascii_letter(*at);) ++at;
      return at;
    }
    Classified second = classes.read(first.next, end);
    if (first.kind == punctuation || (*at == ' ' && second.kind == punctuation)) {
      at = classes.skip(first.next, end, punctuation);
      return zone ? at : classes.skip(at, end, kNewline);
    }
    if (first.kind != kNewline && second.kind == letter)
      return classes.skip(second.next, end, letter);
    if (is_blank(first.kind)) {
      return blank_end<true>(classes, at, end,
                             [](uint8_t k) { return k == kNumber || (k & kIdeographic); });
    }
    // What no alternative matches stays together, up to a character that leads a word.
    for (at = first.next; second.kind == other;) {
      const Classified third = classes.read(second.next, end);
      if (third.kind == letter) break;
      at = second.next;
      second = third;
    }
    return at;
  }
};

// The training-only split: a digit, a run of newlines, a run of spaces, or a run of one script
// that one space may lead. Marks belong to any script.
struct ScriptRule {
  static bool is_script(uint8_t kind) { return kind >= kFirstScript && kind != kEnd; }

  Bytes word_end(const Classes& classes, Bytes at, Bytes end) const {
    Classified first = classes.read(at, end);
    if (first.kind == kNumber) return first.next;
    if (first.kind == kSpace) {
      Bytes last = at, stop = first.next;
      for (first = classes.read(stop, end); first.kind == kSpace; first = classes.read(stop, end)) {
        last = stop;
        stop = first.next;
      }
      if (!is_script(first.kind)) return stop;
      if (last != at) return last;
    }
    if (!is_script(first.kind)) return classes.skip(first.next, end, first.kind);
    const uint8_t script = first.kind;
    return classes.skip_if(first.next, end, [=](uint8_t k) { return k == script || k == kMark; });
  }
};

// Runs of kLetter and of kOther are words, each kPunctuation is one, and kSpace is dropped.
struct RunRule {
  Bytes word_end(const Classes& classes, Bytes at, Bytes end) const {
    const Classified first = classes.read(at, end);
    return first.kind == kPunctuation ? first.next : classes.skip(first.next, end, first.kind);
  }
};

}  // namespace isotok

// The scanner for any split that Python has compiled (isotok/text/patterns/bimachine.py).
//
// One transducer reads the text backward, and notes at each byte what matters about the text after
// it. A second one reads those notes forward, and marks the bytes at which words begin and end.
#pragma once

#include <memory>
#include <span>

#include "scan/scanner.hpp"

namespace isotok {

// The backward transducer reads one symbol for each byte. An ASCII character is its own symbol.
// A character that starts a row, or is beyond ASCII, has its class added to one of these.
struct Symbol {
  static constexpr uint8_t kMostClasses = 63;
  static constexpr uint8_t kContinuation = 0x80, kWide = 0x81, kRowStart = kWide + kMostClasses;
};

// The forward transducer writes these bits. Only a split that drops text writes kEnds.
struct Mark {
  static constexpr uint8_t kBegins = 0x80, kEnds = 0x01;
};

struct Automaton {
  std::span<const uint8_t> classes;             // of each code point
  std::span<const uint32_t> backward, forward;  // the tables that transducer.hpp describes
  bool drops_text;
};

std::unique_ptr<Scanner> make_automaton_scanner(const Automaton& automaton, bool vector);

}  // namespace isotok

// Runs a pattern that Python has compiled (isotok/text/patterns/program.py), by backtracking.
#pragma once

#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "text/character_set.hpp"

namespace isotok::text {

enum class Op : uint32_t {
  kAccept,
  kOne,      // takes a character of `set`
  kRun,      // takes `least` to `most` characters of `set`, and backtracks one at a time
  kGrab,     // like kRun, but possessive: it never backtracks
  kTry,      // goes on, and to `target` if that fails or if the next character is not in `set`
  kJump,     // to `target`
  kAtomic,   // matches what follows up to its kAccept just once, then goes to `target`
  kRequire,  // like kAtomic, but takes no text: a positive look-around
  kForbid,   // like kRequire, but must not match: a negative look-around
};

struct Instruction {
  Op op;
  uint32_t set, target, least, most;
  uint32_t backward;  // whether a kRequire or kForbid reads to the left
};

struct TooManySteps : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// A compiled pattern. It is immutable, so threads may share one.
class Matcher {
 public:
  using Bytes = const uint8_t*;
  struct Span {
    Bytes begin, end;
  };
  class Search;

  // `members` has a row for each set and a column for each class. The last class is the end of the
  // text, and set 0 holds all that a match can start at. `complaint` is the text of TooManySteps.
  Matcher(std::vector<Instruction> program, std::span<const uint16_t> classes,
          std::span<const bool> members, size_t width, std::string complaint);

 private:
  std::vector<Instruction> program_;
  std::vector<uint16_t> classes_;
  std::vector<uint8_t> members_;
  size_t width_;
  std::string complaint_;
};

// The matches in one text after another. Throws TooManySteps rather than run for ever.
class Matcher::Search {
 public:
  explicit Search(const Matcher& matcher) : matcher_(matcher) {}

  // The pattern sees all of the text, but matches start at `from` or later.
  void open(Bytes begin, Bytes end, Bytes from);
  std::optional<Span> next();

 private:
  // A backtracking point. After a failure, matching resumes at `at`, and then at each earlier place
  // down to `floor`.
  struct Fallback {
    const Instruction* step;
    Bytes at, floor;
  };
  struct Read {
    uint32_t kind;
    Bytes next;
  };

  template <bool kBackward>
  Read read(Bytes at) const;
  template <bool kBackward>
  Bytes match(const Instruction* step, Bytes at);
  void earn_steps(Bytes at);
  const uint8_t* members(uint32_t set) const { return &matcher_.members_[set * matcher_.width_]; }

  const Matcher& matcher_;
  Bytes begin_ = nullptr, end_ = nullptr;
  Bytes from_ = nullptr;  // null once the end has been tried
  Bytes last_end_ = nullptr;
  // Attempts that overlap share one allowance of steps. They have read as far as `reached_`, and
  // the allowance has grown with the bytes up to `earned_to_`.
  Bytes reached_ = nullptr, earned_to_ = nullptr;
  int64_t steps_left_ = 0;
  std::vector<Fallback> fallbacks_;
};

}  // namespace isotok::text

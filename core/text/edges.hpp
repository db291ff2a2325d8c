// Rewriters that touch only the ends of a text.
#pragma once

#include <string>

#include "text/rewriter.hpp"

namespace isotok::text {

class Prefixer final : public Rewriter {
 public:
  // A text that starts with a character of `unless` is left alone.
  Prefixer(std::string prefix, Ranges unless) : prefix_(std::move(prefix)), unless_(unless) {}

 private:
  void rewrite(const uint8_t* begin, const uint8_t* end, Output& output) const override {
    if (!unless_.starts(begin, end)) output.put(prefix_, 0);
    output.keep(begin, end);
  }

  std::string prefix_;
  CharacterSet unless_;
};

class Stripper final : public Rewriter {
 public:
  Stripper(Ranges stripped, bool left) : stripped_(stripped), left_(left) {}

 private:
  void rewrite(const uint8_t* begin, const uint8_t* end, Output& output) const override {
    if (left_) {
      begin = stripped_.skip(begin, end);
    } else {
      end = stripped_.skip_back(begin, end);
    }
    output.skip_to(begin);
    output.keep(begin, end);
  }

  CharacterSet stripped_;
  bool left_;
};

}  // namespace isotok::text

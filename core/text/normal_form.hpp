// NFD, NFKD, NFC and NFKC, which differ only in the tables they are given.
#pragma once

#include <unordered_map>

#include "text/rewriter.hpp"

namespace isotok::text {

class NormalForm final : public Rewriter {
 public:
  // Each row of a table is characters in UTF-8:
  //   decompositions: a character, then all that it becomes;
  //   marks: a character, then the one whose code is its combining class;
  //   compositions: two characters, then the one they make. With none, nothing is composed.
  NormalForm(Strings decompositions, Strings marks, Strings compositions);

 private:
  struct Properties {
    uint16_t decomposition = 0;  // an index, or 0 for none
    uint8_t combining_class = 0;
    bool joins_previous : 1 = false;
    // A stable character is its own normal form, and nothing before it can affect it.
    bool unstable : 1 = false;
  };

  struct Unit {
    uint32_t code;
    uint32_t consumed;  // how many characters of the input it stands for
    uint8_t combining_class;
  };

  void rewrite(const uint8_t* begin, const uint8_t* end, Output& output) const override;
  const uint8_t* skip_stable(const uint8_t* at, const uint8_t* end) const;
  void decompose(uint32_t code, std::vector<Unit>& units) const;
  void compose(std::vector<Unit>& units) const;
  uint32_t composite(uint32_t first, uint32_t second) const;
  static void reorder(std::vector<Unit>& units);

  bool composes_;
  std::vector<Properties> properties_;
  std::vector<std::vector<uint32_t>> decompositions_;
  std::unordered_map<uint64_t, uint32_t> composites_;
};

}  // namespace isotok::text

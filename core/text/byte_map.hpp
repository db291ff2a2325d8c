// Replacing each byte, even those within a character.
#pragma once

#include <string>

#include "text/rewriter.hpp"

namespace isotok::text {

class ByteMap final : public Rewriter {
 public:
  explicit ByteMap(Strings replacements) {
    if (replacements.size != 256) throw std::invalid_argument("one replacement per byte");
    for (size_t byte = 0; byte < 256; ++byte) replacements_.emplace_back(replacements[byte]);
  }

 private:
  void rewrite(const uint8_t* at, const uint8_t* end, Output& output) const override {
    for (; at < end; ++at) output.put(replacements_[*at], !is_continuation(*at));
  }

  std::vector<std::string> replacements_;
};

}  // namespace isotok::text

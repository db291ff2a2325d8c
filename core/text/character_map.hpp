// Replacing each character on its own, whatever its neighbours.
#pragma once

#include <array>
#include <string>

#include "text/rewriter.hpp"

namespace isotok::text {

class CharacterMap final : public Rewriter {
 public:
  // codes[i] becomes replacements[i], unless it is dropped. A padded character gets a space on
  // each side.
  CharacterMap(std::span<const uint32_t> codes, Strings replacements, Ranges dropped,
               Ranges padded);

 private:
  enum Action : uint16_t { kKeep, kPad, kDrop, kFirstReplacement };

  // A replacement that one fixed-size copy can write.
  struct Short {
    static constexpr size_t kRoom = 7;
    uint8_t bytes[kRoom];
    uint8_t length;
  };

  void rewrite(const uint8_t* begin, const uint8_t* end, Output& output) const override;
  void rewrite_simply(const uint8_t* begin, const uint8_t* end, Output& output) const;

  std::vector<uint16_t> actions_;
  std::vector<std::string> replacements_;  // by action
  std::vector<Short> shorts_;              // by action too; empty if any is too long
  std::array<Short, 128> ascii_{};
};

}  // namespace isotok::text

#include "text/character_map.hpp"

#include <cstring>

namespace isotok::text {

CharacterMap::CharacterMap(std::span<const uint32_t> codes, Strings replacements, Ranges dropped,
                           Ranges padded)
    : actions_(kCodePoints, kKeep), replacements_(kFirstReplacement) {
  if (codes.size() != replacements.size || codes.size() > UINT16_MAX - kFirstReplacement) {
    throw std::invalid_argument("one replacement per code point, and not too many");
  }
  paint(actions_, padded, kPad);
  for (size_t i = 0; i < codes.size(); ++i) {
    actions_.at(codes[i]) = static_cast<uint16_t>(replacements_.size());
    replacements_.emplace_back(replacements[i]);
  }
  paint(actions_, dropped, kDrop);

  for (const std::string& replacement : replacements_) {
    if (replacement.size() > Short::kRoom) {
      shorts_.clear();
      return;
    }
    shorts_.push_back({{}, static_cast<uint8_t>(replacement.size())});
    std::memcpy(shorts_.back().bytes, replacement.data(), replacement.size());
  }
  for (uint8_t byte = 0; byte < ascii_.size(); ++byte) {
    const uint16_t action = actions_[byte];
    ascii_[byte] = action == kKeep  ? Short{{byte}, 1}
                   : action == kPad ? Short{{' ', byte, ' '}, 3}
                                    : shorts_[action];
  }
}

// ASCII takes no branch that depends on the letter, so a frequent change such as that of the space
// costs nothing extra.
void CharacterMap::rewrite(const uint8_t* at, const uint8_t* end, Output& output) const {
  constexpr ptrdiff_t kWord = 32, kBlock = 2048;
  if (output.aligned() || shorts_.empty() || end - at < kWord) {
    return rewrite_simply(at, end, output);
  }
  constexpr ptrdiff_t kLongestCharacter = 4;
  uint8_t block[(kBlock + 1) * sizeof(Short)];
  const uint16_t* const actions = actions_.data();
  const Short* const shorts = shorts_.data();
  const Short* const ascii = ascii_.data();

  while (end - at > kLongestCharacter) {
    const uint8_t* const stop = at + std::min(kBlock, end - at - kLongestCharacter);
    uint8_t* to = block;
    const auto write = [&to](const Short& replacement) {
      const size_t length = replacement.length;
      std::memcpy(to, &replacement, sizeof(Short));
      to += length;
    };
    while (at < stop) {
      if (*at < 0x80) {
        write(ascii[*at++]);
        continue;
      }
      const auto [code, length] = read_character(at, at + kLongestCharacter);
      const uint16_t action = actions[code];
      if (action == kKeep) {
        std::memcpy(to, at, kLongestCharacter);
        to += length;
      } else if (action == kPad) {
        std::memcpy(to + 1, at, kLongestCharacter);
        to[0] = to[length + 1] = ' ';
        to += length + 2;
      } else {
        write(shorts[action]);
      }
      at += length;
    }
    output.put(block, to, 0);
  }
  rewrite_simply(at, end, output);
}

void CharacterMap::rewrite_simply(const uint8_t* at, const uint8_t* end, Output& output) const {
  const uint8_t* written = at;
  while (at < end) {
    const auto [code, length] = read_character(at, end);
    if (const uint16_t action = actions_[code]; action != kKeep) {
      output.keep(written, at);
      written = at + length;
      if (action == kPad) {
        output.put(" ", 1);
        output.put(at, written, 0);
        output.put(" ", 0);
      } else {
        output.put(replacements_[action], 1);
      }
    }
    at += length;
  }
  output.keep(written, end);
}

}  // namespace isotok::text

// A SentencePiece character map, applied as `tokenizers` applies it: grapheme by grapheme.
#pragma once

#include <array>
#include <optional>
#include <string>

#include "text/rewriter.hpp"

namespace isotok::text {

// The character properties that grapheme boundaries (UAX #29) depend on. Regional indicators are
// left out: a pair of them is too long to be looked up whole, so its boundary changes nothing.
enum GraphemeTrait : uint16_t {
  kControl = 1 << 0,
  kPrepend = 1 << 1,
  kMark = 1 << 2,
  kExtend = 1 << 3,
  kPictograph = 1 << 4,
  kConsonant = 1 << 5,
  kLinker = 1 << 6,
  kInConjunct = 1 << 7,
  kBeforeLead = 1 << 8,
  kAfterLead = 1 << 9,
  kBeforeVowel = 1 << 10,
  kAfterVowel = 1 << 11,
  kBeforeTail = 1 << 12,
  kAfterTail = 1 << 13,
};

class GraphemeMap final : public Rewriter {
 public:
  // `trie` is a double array whose values are offsets of NUL-ended strings in `replacements`.
  GraphemeMap(std::span<const uint32_t> trie, std::string replacements,
              std::span<const uint16_t> traits);

  // Whether what follows this text can change what it becomes.
  bool is_partial_key(std::string_view text) const;
  // Whether this text is a key, or the start of one.
  bool starts_key(std::string_view text) const;

 private:
  struct Lookup {
    std::optional<std::string_view> replacement;  // of the shortest key that starts the text
    bool is_partial = false;
  };

  void rewrite(const uint8_t* begin, const uint8_t* end, Output& output) const override;
  Lookup look_up(const uint8_t* at, const uint8_t* end) const;
  const uint8_t* grapheme_end(const uint8_t* at, const uint8_t* end) const;

  std::vector<uint32_t> trie_;
  std::string replacements_;
  std::vector<uint16_t> traits_;
  std::array<bool, 256> is_plain_ascii_{};
};

}  // namespace isotok::text

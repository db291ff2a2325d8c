// What every model offers: the tokens of one word.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <stdexcept>
#include <string_view>
#include <vector>

#include "utf8.hpp"

namespace isotok::encode {

inline constexpr uint32_t kNoToken = ~uint32_t{0};

// A token, and the bytes [begin, end) of the word that it stands for.
struct Token {
  uint32_t id, begin, end;
};
using Tokens = std::vector<Token>;

// Immutable, so threads may share one.
class Model {
 public:
  virtual ~Model() = default;

  // `tokens` must be empty, and the word must not be.
  virtual void encode(std::string_view word, Tokens& tokens) const = 0;

  // The length of a first part of the word whose tokens do not depend on the rest.
  virtual size_t independent_prefix(std::string_view word) const { return word.size(); }
};

inline Character character_at(std::string_view text, size_t at) {
  const auto* bytes = reinterpret_cast<const uint8_t*>(text.data());
  return read_character(bytes + at, bytes + text.size());
}

inline uint32_t require_unknown(uint32_t id) {
  if (id == kNoToken) throw std::domain_error("the vocabulary has no unknown token");
  return id;
}

// The tokens that stand for single bytes. There may be some, all or none.
class ByteTokens {
 public:
  explicit ByteTokens(std::span<const uint32_t> ids) : ids_(ids.begin(), ids.end()) {
    ids_.resize(256, kNoToken);
  }

  // Appends a token for each byte, all with the given span, or appends nothing.
  bool append(std::string_view bytes, uint32_t begin, uint32_t end, Tokens& tokens) const {
    for (const uint8_t byte : bytes) {
      if (ids_[byte] == kNoToken) return false;
    }
    for (const uint8_t byte : bytes) tokens.push_back({ids_[byte], begin, end});
    return true;
  }

 private:
  std::vector<uint32_t> ids_;
};

}  // namespace isotok::encode

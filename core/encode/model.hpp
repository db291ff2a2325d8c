// The interface of every model: it encodes one word into tokens.
#pragma once

#include <string>

#include "encode/id_list.hpp"
#include "trie.hpp"

namespace isotok::encode {

// A token, and the bytes [begin, end) of the word that it stands for.
struct Token {
  uint32_t id, begin, end;
};
using Tokens = std::vector<Token>;
using Words = std::span<const std::string_view>;

// A vocabulary and its way of encoding. It is immutable, so threads may share one.
class Model {
 public:
  // `unknown` may be kNoToken. `fallback` has the tokens for single bytes: some, all or none.
  Model(Trie vocabulary, uint32_t unknown, std::span<const uint32_t> fallback = {})
      : vocabulary_(std::move(vocabulary)),
        unknown_(unknown),
        fallback_(fallback.begin(), fallback.end()) {
    fallback_.resize(256, kNoToken);
  }
  virtual ~Model() = default;

  // Writes the word's tokens to `tokens`, which must be empty. The word must not be empty.
  virtual void encode(std::string_view word, Tokens& tokens) const = 0;

  // Appends the ids of some leading words, for a model that takes raw bytes and gains by encoding
  // words together. Returns how many words it took, and writes where each word's ids end in the
  // list.
  virtual size_t encode_together(Words, IdList&, size_t* /*ends*/) const { return 0; }

  // The length of a first part of the word whose tokens do not depend on the rest.
  virtual size_t independent_prefix(std::string_view word) const { return word.size(); }

  // Offers the model the byte map (a character for each byte), before its first use. A model that
  // returns true is given words as raw bytes from then on.
  virtual bool take_bytes(std::span<const std::string>) { return false; }

 protected:
  uint32_t require_unknown() const {
    if (unknown_ == kNoToken) throw std::domain_error("the vocabulary has no unknown token");
    return unknown_;
  }

  // Appends a fallback token for each byte, all with the given span. If any byte lacks a token, it
  // appends nothing and returns false.
  bool append_bytes(std::string_view bytes, uint32_t begin, uint32_t end, Tokens& tokens) const {
    for (const uint8_t byte : bytes) {
      if (fallback_[byte] == kNoToken) return false;
    }
    for (const uint8_t byte : bytes) tokens.push_back({fallback_[byte], begin, end});
    return true;
  }

  Trie vocabulary_;
  uint32_t unknown_;
  std::vector<uint32_t> fallback_;
};

}  // namespace isotok::encode

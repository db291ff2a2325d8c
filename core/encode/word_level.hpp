// WordLevel: a word is a token, or unknown.
#pragma once

#include "encode/trie.hpp"

namespace isotok::encode {

class WordLevel final : public Model {
 public:
  WordLevel(Trie vocabulary, uint32_t unknown)
      : vocabulary_(std::move(vocabulary)), unknown_(unknown) {}

  void encode(std::string_view word, Tokens& tokens) const override {
    const uint32_t id = vocabulary_.find(word);
    const auto size = static_cast<uint32_t>(word.size());
    tokens.push_back({id != kNoToken ? id : require_unknown(unknown_), 0, size});
  }

 private:
  Trie vocabulary_;
  uint32_t unknown_;
};

}  // namespace isotok::encode

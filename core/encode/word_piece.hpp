// WordPiece: take the longest token that fits, again and again. If none fits, the whole word is
// unknown.
#pragma once

#include <algorithm>

#include "encode/model.hpp"

namespace isotok::encode {

class WordPiece final : public Model {
 public:
  WordPiece(Trie vocabulary, uint32_t unknown, std::string_view prefix, size_t max_characters)
      : Model(std::move(vocabulary), unknown),
        continuation_(vocabulary_.walk(prefix)),
        max_characters_(max_characters) {}

  void encode(std::string_view word, Tokens& tokens) const override {
    const size_t characters = word.size() - std::ranges::count_if(word, is_continuation);
    if (characters <= max_characters_ && match(word, tokens)) return;
    tokens.assign(1, {require_unknown(), 0, static_cast<uint32_t>(word.size())});
  }

 private:
  bool match(std::string_view word, Tokens& tokens) const {
    for (uint32_t at = 0; at < word.size(); at = tokens.back().end) {
      Token longest{kNoToken, at, at};
      vocabulary_.for_each_match(at ? continuation_ : Trie::kRoot, word, at,
                                 [&](uint32_t id, uint32_t end) { longest = {id, at, end}; });
      if (longest.id == kNoToken) return false;
      tokens.push_back(longest);
    }
    return true;
  }

  Trie::Node continuation_;
  size_t max_characters_;
};

}  // namespace isotok::encode

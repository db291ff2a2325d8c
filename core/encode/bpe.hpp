// BPE: start from characters, and apply the earliest merge, leftmost first, until none applies.
#pragma once

#include <string>

#include "encode/trie.hpp"

namespace isotok::encode {

class Bpe final : public Model {
 public:
  struct Options {
    std::string prefix, suffix;
    bool fuse_unknown;
    bool whole_words;  // A word that is itself a token skips the merges.
  };

  // With no unknown token, characters outside the vocabulary are dropped.
  // `merges` holds three ids for each merge, in order: left, right and result.
  // `seams` holds two characters for each merge: its left token's last and its right one's first.
  Bpe(Trie vocabulary, uint32_t unknown, ByteTokens fallback, std::span<const uint32_t> merges,
      std::span<const uint32_t> seams, Options options);

  void encode(std::string_view word, Tokens& tokens) const override;
  size_t independent_prefix(std::string_view word) const override;

 private:
  struct Merge {
    uint32_t rank = kNoToken, result = kNoToken;
  };
  static constexpr size_t kShort = 64;

  Merge merge_of(const Token& left, const Token& right) const {
    const Merge* merge = merges_.find(left.id, right.id);
    return merge ? *merge : Merge{};
  }
  void split(std::string_view word, Tokens& tokens) const;
  void merge_by_scanning(Tokens& tokens) const;
  void merge_by_heap(Tokens& tokens) const;

  Trie vocabulary_;
  uint32_t unknown_;
  ByteTokens fallback_;
  Options options_;
  IntegerMap<Merge> merges_;
  IntegerMap<bool> seams_;
};

}  // namespace isotok::encode

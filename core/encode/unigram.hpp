// Unigram: the tokens whose scores add up to the most.
#pragma once

#include "encode/trie.hpp"

namespace isotok::encode {

class Unigram final : public Model {
 public:
  // Every id in the vocabulary is an index into `scores`.
  Unigram(Trie vocabulary, uint32_t unknown, ByteTokens fallback, std::span<const double> scores,
          double unknown_score)
      : vocabulary_(std::move(vocabulary)),
        unknown_(unknown),
        fallback_(std::move(fallback)),
        scores_(scores.begin(), scores.end()),
        unknown_score_(unknown_score) {}

  void encode(std::string_view word, Tokens& tokens) const override;

 private:
  Tokens best_path_backwards(std::string_view word) const;

  Trie vocabulary_;
  uint32_t unknown_;
  ByteTokens fallback_;
  std::vector<double> scores_;
  double unknown_score_;
};

}  // namespace isotok::encode

// Unigram: the tokens whose scores add up to the most.
#pragma once

#include "encode/model.hpp"

namespace isotok::encode {

class Unigram final : public Model {
 public:
  // Every id in the vocabulary is an index into `scores`.
  Unigram(Trie vocabulary, uint32_t unknown, std::span<const uint32_t> fallback,
          std::span<const double> scores, double unknown_score)
      : Model(std::move(vocabulary), unknown, fallback),
        scores_(scores.begin(), scores.end()),
        unknown_score_(unknown_score) {}

  void encode(std::string_view word, Tokens& tokens) const override;

 private:
  Tokens best_path_backwards(std::string_view word) const;

  std::vector<double> scores_;
  double unknown_score_;
};

}  // namespace isotok::encode

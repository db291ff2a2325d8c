// WordLevel: a word is a token, or unknown.
#pragma once

#include "encode/model.hpp"

namespace isotok::encode {

class WordLevel final : public Model {
 public:
  using Model::Model;

  void encode(std::string_view word, Tokens& tokens) const override {
    const uint32_t id = vocabulary_.find(word);
    const auto size = static_cast<uint32_t>(word.size());
    tokens.push_back({id != kNoToken ? id : require_unknown(), 0, size});
  }
};

}  // namespace isotok::encode

// Tokens as a trie of characters.
#pragma once

#include <span>
#include <stdexcept>

#include "pair_map.hpp"
#include "strings.hpp"
#include "utf8.hpp"

namespace isotok {

inline constexpr uint32_t kNoToken = ~uint32_t{0};

class Trie {
 public:
  using Node = uint32_t;
  static constexpr Node kRoot = 0;

  Trie() = default;
  // Of two tokens with the same text, the later is found.
  Trie(Strings tokens, std::span<const uint32_t> ids) {
    if (ids.size() != tokens.size) throw std::invalid_argument("each token needs one id");
    for (size_t i = 0; i < tokens.size; ++i) insert(tokens[i], ids[i]);
  }

  // Calls visit(id, end) for each token that starts at `at` and goes on from `node`, shortest
  // first.
  template <class Visit>
  void for_each_match(Node node, std::string_view text, size_t at, Visit&& visit) const {
    while (at < text.size() && step(node, text, at)) {
      if (ids_[node] != kNoToken) visit(ids_[node], static_cast<uint32_t>(at));
    }
  }

  // The node that the text leads to, or one that leads nowhere.
  Node walk(std::string_view text, Node node = kRoot) const {
    for (size_t at = 0; at < text.size();) {
      if (!step(node, text, at)) return kNowhere;
    }
    return node;
  }

  uint32_t find(std::string_view text, Node from = kRoot) const { return ids_[walk(text, from)]; }

  void insert(std::string_view token, uint32_t id) {
    Node node = kRoot;
    for (size_t at = 0; at < token.size();) {
      if (step(node, token, at)) continue;
      edges_.find_or_add({node, character_at(token, at).code}).child = ids_.size();
      ids_.push_back(kNoToken);
    }
    ids_[node] = id;
  }

 private:
  static constexpr Node kNowhere = 1;
  struct Edge {
    Pair pair;  // the parent and a character
    Node child;
  };

  bool step(Node& node, std::string_view text, size_t& at) const {
    const Character character = character_at(text, at);
    const Edge* edge = edges_.find({node, character.code});
    if (!edge) return false;
    node = edge->child;
    at += character.length;
    return true;
  }

  PairMap<Edge, &Edge::child> edges_;
  std::vector<uint32_t> ids_{kNoToken, kNoToken};
};

}  // namespace isotok

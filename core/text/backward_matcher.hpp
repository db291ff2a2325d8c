// The longest token that starts at each place of a text, in time that does not depend on the
// tokens' lengths. It is Aho and Corasick's automaton, for the reversed tokens.
#pragma once

#include <algorithm>
#include <vector>

#include "pair_map.hpp"
#include "strings.hpp"

namespace isotok::text {

class BackwardMatcher {
 public:
  struct Found {
    int32_t token = -1;
    uint32_t length = 0;
  };

  // An empty token is never found. Of two with the same text, the first is found.
  explicit BackwardMatcher(Strings tokens) {
    struct Growing {
      size_t token;
      Node node;
    };
    std::vector<Growing> growing;
    for (size_t token = 0; token < tokens.size; ++token) {
      if (tokens.length(token)) growing.push_back({token, kRoot});
    }
    // All tokens grow by a byte at a time, since a node falls back on a shallower one.
    while (!growing.empty()) {
      ++longest_;
      for (auto& [token, node] : growing) {
        node = child(node, *(tokens.end(token) - longest_));
        if (tokens[token].size() == longest_ && states_[node].found.length != longest_) {
          states_[node].found = {static_cast<int32_t>(token), longest_};
        }
      }
      std::erase_if(growing, [&](Growing each) { return tokens[each.token].size() == longest_; });
    }
  }

  // Finds the longest token at each of the text's first places. It covers enough places to outweigh
  // the cost of reading one token's length past them.
  void find(const uint8_t* begin, const uint8_t* end, std::vector<Found>& found) const {
    found.resize(std::min<size_t>(end - begin, 4 * size_t{longest_}));
    Node node = kRoot;
    for (size_t at = std::min<size_t>(end - begin, found.size() + longest_); at--;) {
      node = next(node, begin[at]);
      if (at < found.size()) found[at] = states_[node].found;
    }
  }

 private:
  using Node = uint32_t;
  static constexpr Node kRoot = 0;
  struct State {
    Node fallback = kRoot;
    Found found;
  };
  struct Edge {
    Pair pair;  // the parent and a byte
    Node child;
  };

  Node next(Node node, uint8_t byte) const {
    for (;; node = states_[node].fallback) {
      if (const Edge* edge = edges_.find({node, byte})) return edge->child;
      if (node == kRoot) return kRoot;
    }
  }

  Node child(Node parent, uint8_t byte) {
    if (const Edge* edge = edges_.find({parent, byte})) return edge->child;
    const Node fallback = parent == kRoot ? kRoot : next(states_[parent].fallback, byte);
    states_.push_back({fallback, states_[fallback].found});
    return edges_.find_or_add({parent, byte}).child = static_cast<Node>(states_.size() - 1);
  }

  PairMap<Edge, &Edge::child> edges_;
  std::vector<State> states_{1};
  uint32_t longest_ = 0;
};

}  // namespace isotok::text

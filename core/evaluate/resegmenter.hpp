// Unigram's best tokens for a text, among those that a smaller vocabulary keeps.
#pragma once

#include <algorithm>
#include <limits>

#include "trie.hpp"

namespace isotok::evaluate {

class Resegmenter {
 public:
  // A token's id is its row. Of two with the same text, the later is used.
  Resegmenter(Strings tokens, std::span<const double> scores)
      : scores_(scores.begin(), scores.end()) {
    if (scores.size() != tokens.size) throw std::invalid_argument("each token needs one score");
    for (uint32_t id = 0; id < tokens.size; ++id) vocabulary_.insert(tokens[id], id);
  }

  // The best tokens for the text among those that `is_kept` accepts. A character at which no kept
  // token ends is left out.
  std::vector<uint32_t> split(std::string_view text, auto is_kept) const {
    struct Best {
      double score = -std::numeric_limits<double>::infinity();
      uint32_t id = kNoToken, begin = 0;
    };
    std::vector<Best> best(text.size() + 1);
    best[0].score = 0;
    for (uint32_t at = 0, next; at < text.size(); at = next) {
      next = at + character_at(text, at).length;
      vocabulary_.for_each_match(Trie::kRoot, text, at, [&](uint32_t id, uint32_t end) {
        const double score = best[at].score + scores_[id];
        if (score > best[end].score && is_kept(id)) best[end] = {score, id, at};
      });
      if (best[next].id == kNoToken) best[next] = {best[at].score, kNoToken, at};
    }
    std::vector<uint32_t> ids;
    for (size_t end = text.size(); end > 0; end = best[end].begin) {
      if (best[end].id != kNoToken) ids.push_back(best[end].id);
    }
    std::reverse(ids.begin(), ids.end());
    return ids;
  }

 private:
  Trie vocabulary_;
  std::vector<double> scores_;
};

}  // namespace isotok::evaluate

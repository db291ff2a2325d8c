#include "encode/unigram.hpp"

namespace isotok::encode {

// Rounding settles near ties, so the sums run in the order that `tokenizers` runs them.
// Neighbouring unknown characters come out as one token.
Tokens Unigram::best_path_backwards(std::string_view word) const {
  struct Best {
    double score = 0;
    uint32_t id = kNoToken, begin = 0;
  };
  std::vector<Best> best(word.size() + 1);
  for (uint32_t at = 0, next; at < word.size(); at = next) {
    next = at + character_at(word, at).length;
    const auto improves = [&](double score, uint32_t end) {
      return best[end].id == kNoToken || score > best[end].score;
    };
    bool known = false;
    vocabulary_.for_each_match(Trie::kRoot, word, at, [&](uint32_t id, uint32_t end) {
      const double score = scores_.at(id) + best[at].score;
      if (improves(score, end)) best[end] = {score, id, at};
      known |= end == next;
    });
    const double score = unknown_score_ + best[at].score;
    if (!known && improves(score, next)) best[next] = {score, require_unknown(), at};
  }

  Tokens path;
  for (auto end = static_cast<uint32_t>(word.size()); end > 0; end = best[end].begin) {
    if (best[end].id == unknown_ && !path.empty() && path.back().id == unknown_) {
      path.back().begin = best[end].begin;
    } else {
      path.push_back({best[end].id, best[end].begin, end});
    }
  }
  return path;
}

void Unigram::encode(std::string_view word, Tokens& tokens) const {
  const Tokens path = best_path_backwards(word);
  for (auto step = path.rbegin(); step != path.rend(); ++step) {
    Token token = *step;
    if (token.id == unknown_) {
      const std::string_view text = word.substr(token.begin, token.end - token.begin);
      if (const uint32_t id = vocabulary_.find(text); id != kNoToken) {
        token.id = id;
      } else if (append_bytes(text, token.begin, token.end, tokens)) {
        continue;
      }
    }
    tokens.push_back(token);
  }
}

}  // namespace isotok::encode

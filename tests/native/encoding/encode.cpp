// Each model with a random vocabulary: the cached encoder against the uncached one, and BPE and
// Unigram against their definitions.
#include <algorithm>
#include <array>
#include <limits>

#include "encode/bpe.hpp"
#include "encode/encoder.hpp"
#include "encode/pipeline.hpp"
#include "encode/unigram.hpp"
#include "encode/word_level.hpp"
#include "encode/word_piece.hpp"
#include "fuzz.hpp"
#include "text/by_pattern.hpp"
#include "text/edges.hpp"

namespace isotok::fuzz {
namespace {

using namespace encode;
using Ids = std::vector<uint32_t>;

const Words kKnown = {"a", "b", "é", "中", "😀"};
const Words kAll = {"a", "b", "é", "中", "😀", "#", "ß", {'\0'}};

struct Vocabulary {
  Words tokens = kKnown;
  Ids merges, seams;

  Vocabulary() {
    for (size_t left = below(40); left; --left) {
      const uint32_t first = below(tokens.size()), second = below(tokens.size());
      const std::string joined = tokens[first] + tokens[second];
      if (joined.size() > 60 || id_of(joined) < tokens.size()) continue;
      merges.insert(merges.end(), {first, second, static_cast<uint32_t>(tokens.size())});
      seams.push_back(character_at(characters_of(tokens[first]).back(), 0).code);
      seams.push_back(character_at(tokens[second], 0).code);
      tokens.push_back(joined);
    }
  }

  uint32_t id_of(const std::string& token) const {
    return std::ranges::find(tokens, token) - tokens.begin();
  }

  Trie trie() const {
    Trie trie;
    for (size_t id = 0; id < tokens.size(); ++id) trie.insert(tokens[id], id);
    return trie;
  }

  // Each merge makes a new token, so applying them in turn is the same as earliest first.
  Ids merged(const std::string& word) const {
    Ids ids;
    for (const std::string& character : characters_of(word)) ids.push_back(id_of(character));
    for (size_t merge = 0; merge < merges.size(); merge += 3) {
      for (size_t i = 0; i + 1 < ids.size(); ++i) {
        if (ids[i] != merges[merge] || ids[i + 1] != merges[merge + 1]) continue;
        ids[i] = merges[merge + 2];
        ids.erase(ids.begin() + i + 1);
      }
    }
    return ids;
  }

  double best_score(const std::string& word, const std::vector<double>& scores) const {
    std::vector<double> best(word.size() + 1, -std::numeric_limits<double>::infinity());
    best[0] = 0;
    for (size_t at = 0; at < word.size(); ++at) {
      for (size_t id = 0; id < tokens.size(); ++id) {
        if (!std::string_view(word).substr(at).starts_with(tokens[id])) continue;
        double& there = best[at + tokens[id].size()];
        there = std::max(there, best[at] + scores[id]);
      }
    }
    return best.back();
  }
};

text::Matcher hash_matcher() {
  static constexpr bool kMembers[] = {false, true, false};
  std::vector<uint16_t> classes(kCodePoints);
  classes['#'] = 1;
  return {{{text::Op::kOne, 0, 0, 0, 0, 0}, {text::Op::kAccept, 0, 0, 0, 0, 0}},
          classes,
          kMembers,
          3,
          ""};
}

// Takes out "ß" as a token, splits around "#", and strips that off, which leaves empty pieces.
void check_pipeline(const Encoder& encoder, const Words& documents) {
  static constexpr int32_t kTokenId[] = {90'000};
  static constexpr uint8_t kFlags[] = {0};
  static constexpr uint32_t kHash[] = {'#', '#'};
  static const text::TokenMatcher matcher(column_of({"ß"}).view(), kFlags, {}, {});
  static const text::PatternScanner scanner(hash_matcher(), true, true);
  static const text::Stripper stripper(kHash, true);
  const Pipeline pipeline({{.tokens = &matcher}, {.scanner = &scanner}, {.rewriter = &stripper}},
                          kTokenId, encoder);

  Encoded<uint32_t> expected;
  for (const std::string& document : documents) {
    std::string word;
    for (const std::string& character : characters_of(document + "#")) {
      if (character != "#" && character != "ß") {
        word += character;
        continue;
      }
      for (const Token token : encoder.locate(column_of({word}).view()).items) {
        expected.items.push_back(token.id);
      }
      if (character == "ß") expected.items.push_back(kTokenId[0]);
      word.clear();
    }
    expected.first.push_back(expected.items.size());
  }
  const auto found = pipeline.encode(column_of(documents).view(), below(2));
  expect(found.items == expected.items && found.first == expected.first, "a pipeline's ids");
}

// The ids of each word, after checking that the cache and the cuts into parts change none.
std::vector<Ids> encoded(std::unique_ptr<Model> model, const Words& words, const Words& spellings) {
  const Encoder encoder(std::move(model), column_of(spellings).view());
  const OwnedStrings column = column_of(words);
  const auto located = encoder.locate(column.view());
  IdList all;
  std::vector<Ids> by_word(words.size());
  for (size_t row = 0; row < words.size(); ++row) {
    for (auto at = located.first[row]; at < located.first[row + 1]; ++at) {
      const Token token = located.items[at];
      expect(token.begin < token.end && token.end <= words[row].size(), "a token's place");
      by_word[row].push_back(token.id);
      all.push_back(token.id);
    }
  }
  const std::vector<int32_t> none_fixed(words.size(), -1);
  for (int pass = 0; pass < 2; ++pass) {
    const auto cached = encoder.encode(column.view(), none_fixed, nullptr);
    expect(cached.items == all && cached.first == located.first, "the same ids from the cache");
  }
  check_pipeline(encoder, words);
  return by_word;
}

}  // namespace

void check_encoding() {
  const Vocabulary vocabulary;
  const bool is_plain = below(2);
  const Words& alphabet = is_plain ? kKnown : kAll;
  Words spellings(below(2) ? 256 : 0);
  for (std::string& spelling : spellings) spelling = alphabet[below(alphabet.size())];
  const auto spelled = [&](const std::string& word) {
    if (spellings.empty()) return word;
    std::string characters;
    for (const uint8_t byte : word) characters += spellings[byte];
    return characters;
  };
  Words words(1 + below(8));
  for (std::string& word : words) word = random_text(alphabet, below(4) ? 9 : 70);
  const uint32_t unknown = vocabulary.tokens.size();
  Ids fallback(below(2) ? 0 : below(257));
  for (size_t byte = 0; byte < fallback.size(); ++byte) fallback[byte] = 70'000 + byte;

  if (const size_t model = below(6); model < 3) {
    Bpe::Options options{"", "", !below(2), !is_plain && !below(3)};
    if (!is_plain && !below(3)) (below(2) ? options.prefix : options.suffix) = "a";
    const auto ids =
        encoded(std::make_unique<Bpe>(vocabulary.trie(), below(3) ? unknown : kNoToken, fallback,
                                      vocabulary.merges, vocabulary.seams, options),
                words, spellings);
    for (size_t row = 0; is_plain && row < words.size(); ++row) {
      expect(ids[row] == vocabulary.merged(spelled(words[row])), "BPE's ids");
    }
  } else if (model == 3) {
    std::vector<double> scores(vocabulary.tokens.size());
    for (double& score : scores) score = -1.0 - below(9);
    const auto ids =
        encoded(std::make_unique<Unigram>(vocabulary.trie(), unknown, fallback, scores, -20), words,
                spellings);
    for (size_t row = 0; is_plain && row < words.size(); ++row) {
      double sum = 0;
      for (const uint32_t id : ids[row]) sum += scores.at(id);
      expect(sum == vocabulary.best_score(spelled(words[row]), scores), "Unigram's score");
    }
  } else if (model == 4) {
    const std::string prefix = random_text(kAll, 1);
    encoded(std::make_unique<WordPiece>(vocabulary.trie(), unknown, prefix, below(100)), words,
            spellings);
  } else {
    encoded(std::make_unique<WordLevel>(vocabulary.trie(), unknown), words, spellings);
  }
}

}  // namespace isotok::fuzz

// BPE: start from characters, and apply the earliest merge, leftmost first, until none applies.
#pragma once

#include <array>
#include <bitset>
#include <memory>
#include <string>

#include "encode/model.hpp"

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
  Bpe(Trie vocabulary, uint32_t unknown, std::span<const uint32_t> fallback,
      std::span<const uint32_t> merges, std::span<const uint32_t> seams, Options options);

  void encode(std::string_view word, Tokens& tokens) const override;
  size_t encode_together(Words words, IdList& ids, size_t* ends) const override;
  size_t independent_prefix(std::string_view word) const override;
  bool take_bytes(std::span<const std::string> characters) override;

 private:
  class Lockstep;
  struct Merge {
    uint32_t rank = kNoToken, result = kNoToken;
  };
  struct Rule {
    Pair pair;
    uint32_t rank, result;  // Ranks start at 1.
  };
  struct Seam {
    Pair pair;
    bool is_merged;
  };
  static constexpr size_t kShort = 64;
  static constexpr size_t kMostMerges = 1 << 26;  // Lockstep packs a rank and a lane in 31 bits.
  static constexpr int kFilterBits = 20;
  // The common characters are ASCII, and the one that SentencePiece writes for a space.
  static constexpr uint32_t kCommon = 129, kSpaceMark = 0x2581;
  static size_t common_index(uint32_t code) {
    return code < 128 ? code : kCommon - (code == kSpaceMark);
  }

  bool may_merge(Pair pair) const { return may_merge_[hash_of(pair, 64 - kFilterBits)]; }
  Merge merge_of(const Token& left, const Token& right) const {
    const Pair pair{left.id, right.id};
    const Rule* rule = may_merge(pair) ? merges_.find(pair) : nullptr;
    return rule ? Merge{rule->rank, rule->result} : Merge{};
  }
  bool can_cut(uint32_t left, uint32_t right) const;
  void split(std::string_view word, Tokens& tokens) const;
  void merge(Tokens& tokens) const;
  // The token that is spelled by these raw bytes, or kNoToken.
  uint32_t find_bytes(std::string_view word) const;
  void encode_bytes(std::string_view word, Tokens& tokens) const;
  // Both leave the merged tokens at the front, and return how many there are.
  size_t merge_by_scanning(std::span<Token> tokens, auto first_merge) const;
  size_t merge_by_heap(std::span<Token> tokens) const;

  Options options_;
  PairMap<Rule, &Rule::rank> merges_;
  // A filter, indexed by a pair's hash, that rules out most pairs with no merge. Unlike the map of
  // merges, it fits in the CPU's cache.
  std::bitset<1 << kFilterBits> may_merge_;
  PairMap<Seam, &Seam::is_merged> seams_;
  bool common_cuts_[kCommon][kCommon];  // `can_cut` for each two common characters

  // Tables for words of raw bytes. A pair of bytes has the index 256 * left + right.
  struct Bytes {
    std::array<uint32_t, 256> ids;
    std::array<std::string, 256> characters;
    std::array<Merge, 1 << 16> merges;
    std::bitset<1 << 16> seams;
  };
  std::unique_ptr<Bytes> bytes_;
};

}  // namespace isotok::encode

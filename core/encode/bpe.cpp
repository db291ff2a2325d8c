#include "encode/bpe.hpp"

#include <algorithm>
#include <bit>
#include <functional>
#include <queue>

namespace isotok::encode {

Bpe::Bpe(Trie vocabulary, uint32_t unknown, std::span<const uint32_t> fallback,
         std::span<const uint32_t> merges, std::span<const uint32_t> seams, Options options)
    : Model(std::move(vocabulary), unknown, fallback), options_(std::move(options)) {
  if (merges.size() / 3 > kMostMerges) throw std::domain_error("there are over 2^26 merges");
  for (size_t i = 0; i + 2 < merges.size(); i += 3) {
    const Pair pair{merges[i], merges[i + 1]};
    merges_.find_or_add(pair) = {pair, static_cast<uint32_t>(i / 3 + 1), merges[i + 2]};
    may_merge_[hash_of(pair, 64 - kFilterBits)] = true;
  }
  for (size_t i = 0; i + 1 < seams.size(); i += 2) {
    seams_.find_or_add({seams[i], seams[i + 1]}).is_merged = true;
  }
  const auto code_of = [](uint32_t index) { return index < 128 ? index : kSpaceMark; };
  for (uint32_t row = 0; row < kCommon; ++row) {
    for (uint32_t column = 0; column < kCommon; ++column) {
      common_cuts_[row][column] = can_cut(code_of(row), code_of(column));
    }
  }
}

bool Bpe::can_cut(uint32_t left, uint32_t right) const {
  const auto is_known = [this](uint32_t code) {
    uint8_t bytes[4];
    const size_t length = write_character(code, bytes);
    return vocabulary_.find({reinterpret_cast<const char*>(bytes), length}) != kNoToken;
  };
  return !seams_.find({left, right}) && is_known(left) && is_known(right);
}

void Bpe::encode(std::string_view word, Tokens& tokens) const {
  if (bytes_) return encode_bytes(word, tokens);
  if (options_.whole_words) {
    if (const uint32_t id = vocabulary_.find(word); id != kNoToken) {
      tokens.push_back({id, 0, static_cast<uint32_t>(word.size())});
      return;
    }
  }
  split(word, tokens);
  merge(tokens);
}

void Bpe::merge(Tokens& tokens) const {
  if (tokens.size() < 2) return;
  const auto first_merge = [&](size_t i) { return merge_of(tokens[i], tokens[i + 1]); };
  tokens.resize(tokens.size() <= kShort ? merge_by_scanning(tokens, first_merge)
                                        : merge_by_heap(tokens));
}

bool Bpe::take_bytes(std::span<const std::string> characters) {
  if (!options_.prefix.empty() || !options_.suffix.empty()) return false;
  auto bytes = std::make_unique<Bytes>();
  uint32_t codes[256];
  for (size_t byte = 0; byte < 256; ++byte) {
    bytes->ids[byte] = vocabulary_.find(characters[byte]);
    if (bytes->ids[byte] == kNoToken) return false;
    codes[byte] = character_at(characters[byte], 0).code;
    bytes->characters[byte] = characters[byte];
  }
  for (size_t pair = 0; pair < 1 << 16; ++pair) {
    const size_t left = pair >> 8, right = pair & 255;
    bytes->merges[pair] = merge_of({bytes->ids[left], 0, 0}, {bytes->ids[right], 0, 0});
    bytes->seams[pair] = seams_.find({codes[left], codes[right]}) != nullptr;
  }
  bytes_ = std::move(bytes);
  return true;
}

uint32_t Bpe::find_bytes(std::string_view word) const {
  Trie::Node node = Trie::kRoot;
  for (const uint8_t byte : word) node = vocabulary_.walk(bytes_->characters[byte], node);
  return vocabulary_.find("", node);
}

// Cuts the word between any two bytes that no merge joins, and merges each part alone. In a script
// that the vocabulary hardly knows, words are long and such parts are short.
void Bpe::encode_bytes(std::string_view word, Tokens& tokens) const {
  const auto* const text = reinterpret_cast<const uint8_t*>(word.data());
  const auto size = static_cast<uint32_t>(word.size());
  if (options_.whole_words) {
    if (const uint32_t id = find_bytes(word); id != kNoToken) {
      return tokens.push_back({id, 0, size});
    }
  }
  const auto pair_at = [text](size_t at) { return text[at] << 8 | text[at + 1]; };
  tokens.resize(size);
  size_t done = 0;
  for (uint32_t begin = 0, at = 0; at < size; ++at) {
    tokens[done + at - begin] = {bytes_->ids[text[at]], at, at + 1};
    if (at + 1 < size && bytes_->seams[pair_at(at)]) continue;
    const std::span stretch(tokens.data() + done, at + 1 - begin);
    const auto first_merge = [&](size_t i) { return bytes_->merges[pair_at(begin + i)]; };
    done += stretch.size() == 1        ? 1
            : stretch.size() <= kShort ? merge_by_scanning(stretch, first_merge)
                                       : merge_by_heap(stretch);
    begin = at + 1;
  }
  tokens.resize(done);
}

// If no merge joins two neighbouring characters, no token spans them and the word can be cut there.
// With no pre-tokenizer a document is one word, and this makes parts short enough for the cache.
size_t Bpe::independent_prefix(std::string_view word) const {
  const bool sees_word_ends =
      options_.whole_words || !options_.prefix.empty() || !options_.suffix.empty();
  if (sees_word_ends) return word.size();
  Character left = character_at(word, 0);
  for (size_t at = left.length; at < word.size(); at += left.length) {
    const Character right = character_at(word, at);
    const size_t row = common_index(left.code), column = common_index(right.code);
    const bool is_common = row < kCommon && column < kCommon;
    if (is_common ? common_cuts_[row][column] : can_cut(left.code, right.code)) return at;
    left = right;
  }
  return word.size();
}

void Bpe::split(std::string_view word, Tokens& tokens) const {
  // As in `tokenizers`, an unknown token is written only at the next known character, and so after
  // any fallback bytes in between.
  Token waiting{kNoToken, 0, 0};
  const auto flush = [&] {
    if (waiting.id != kNoToken) tokens.push_back(waiting);
    waiting.id = kNoToken;
  };
  std::string marked;
  for (uint32_t at = 0, end; at < word.size(); at = end) {
    end = at + character_at(word, at).length;
    std::string_view symbol = word.substr(at, end - at);
    const bool prefixed = at > 0 && !options_.prefix.empty();
    const bool suffixed = end == word.size() && !options_.suffix.empty();
    if (prefixed || suffixed) {
      marked.assign(prefixed ? options_.prefix : "").append(symbol);
      symbol = marked.append(suffixed ? options_.suffix : "");
    }
    if (const uint32_t id = vocabulary_.find(symbol); id != kNoToken) {
      flush();
      tokens.push_back({id, at, end});
    } else if (append_bytes(symbol, at, end, tokens)) {
      continue;
    } else if (waiting.id != kNoToken && options_.fuse_unknown) {
      waiting.end = end;
    } else {
      flush();
      waiting = {unknown_, at, end};
    }
  }
  flush();
}

// Merges by scanning all pairs for the lowest rank. That is quadratic, but it has no set-up and few
// branches, so it beats the heap on ordinary words. Tokens stay in place, and a bit for each token
// tells whether it is still there.
size_t Bpe::merge_by_scanning(std::span<Token> tokens, auto first_merge) const {
  const size_t size = tokens.size();
  // The rank is in the high bits and the position in the low, so the least is the next to merge.
  uint64_t pairs[kShort];
  uint32_t results[kShort];
  const auto offer = [&](size_t left, Merge merge) {
    pairs[left] = uint64_t{merge.rank} << 32 | left;
    results[left] = merge.result;
  };
  for (size_t i = 0; i + 1 < size; ++i) offer(i, first_merge(i));
  offer(size - 1, {});
  uint64_t present = ~uint64_t{0} >> (64 - size);
  for (;;) {
    uint64_t least = pairs[0];
    for (size_t i = 1; i + 1 < size; ++i) least = std::min(least, pairs[i]);
    if (least >> 32 == kNoToken) break;
    const size_t left = static_cast<uint32_t>(least);
    uint64_t after = present & ~uint64_t{1} << left;
    const size_t right = std::countr_zero(after);
    after &= after - 1;
    present ^= uint64_t{1} << right;
    tokens[left] = {results[left], tokens[left].begin, tokens[right].end};
    offer(right, {});
    offer(left, after ? merge_of(tokens[left], tokens[std::countr_zero(after)]) : Merge{});
    if (left > 0) {
      const size_t before = std::bit_width(present & ((uint64_t{1} << left) - 1)) - 1;
      offer(before, merge_of(tokens[before], tokens[left]));
    }
  }
  size_t kept = 0;
  for (; present; present &= present - 1) tokens[kept++] = tokens[std::countr_zero(present)];
  return kept;
}

// Merges in n log n time, with a linked list of tokens and a heap of (rank, position). A stale
// entry of the heap is skipped when it is popped.
size_t Bpe::merge_by_heap(std::span<Token> tokens) const {
  const auto size = static_cast<uint32_t>(tokens.size());
  struct Link {
    uint32_t previous, next;
    Merge with_next;
  };
  std::vector<Link> links(size);
  std::priority_queue<uint64_t, std::vector<uint64_t>, std::greater<>> heap;
  const auto offer = [&](uint32_t i) {
    Link& link = links[i];
    link.with_next = link.next < size ? merge_of(tokens[i], tokens[link.next]) : Merge{};
    if (link.with_next.rank != kNoToken) heap.push(uint64_t{link.with_next.rank} << 32 | i);
  };
  for (uint32_t i = 0; i < size; ++i) {
    links[i] = {i - 1, i + 1, {}};
    offer(i);
  }
  while (!heap.empty()) {
    const uint32_t rank = heap.top() >> 32, i = static_cast<uint32_t>(heap.top());
    heap.pop();
    Link& link = links[i];
    if (link.with_next.rank != rank) continue;
    const uint32_t right = link.next;
    tokens[i] = {link.with_next.result, tokens[i].begin, tokens[right].end};
    tokens[right].id = kNoToken;
    links[right].with_next = {};
    link.next = links[right].next;
    if (link.next < size) links[link.next].previous = i;
    if (i > 0) offer(link.previous);
    offer(i);
  }
  // Not std::ranges::remove, which clang 14 cannot compile with libstdc++.
  const auto is_merged = [](const Token& token) { return token.id == kNoToken; };
  return std::remove_if(tokens.begin(), tokens.end(), is_merged) - tokens.begin();
}

}  // namespace isotok::encode

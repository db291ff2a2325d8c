// The messages between a merger and its table shards. A message is a sequence of whole numbers.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <stdexcept>
#include <utility>
#include <vector>

#include "pair_map.hpp"

namespace isotok {

// The first number of a request. A list holds the positions of one pair. The merger numbers the
// lists, so that a shard needs no map of pairs.
enum Request : uint32_t {
  // Has no arguments. The report is the number of tokens in the shard's words.
  kTotal,
  // Has the number of tokens in use, and a floor. The report has each pair that reaches that floor
  // in the shard.
  kSurvey,
  // Has the pairs to index, whose lists are numbered from 0. The report has the count of each pair.
  kIndex,
  // A round of merges. The request has the number of merges, and each merge's pair, token and list.
  // Then, for each merge of the round before, it has the new pairs to keep on each side (as
  // neighbour and list) and the lists to drop. Each of those sequences follows its length.
  //
  // The report has, for each merge, the occurrences that the merge replaced, and for each side a
  // sequence of neighbours with their counts.
  kMerge,
  // Has merges to take back, each as its pair and token. The report is empty. A survey must follow.
  kSplit,
};

class Message {
 public:
  // Appends a number, as one 32-bit unit, or as three if it is large.
  void put(uint64_t number) {
    if (number < kLarge) [[likely]]
      return words.push_back(number);
    words.insert(words.end(), {kLarge, uint32_t(number), uint32_t(number >> 32)});
  }
  void put(Pair pair) {
    put(pair.left);
    put(pair.right);
  }

  void put(const Message& inner) {
    put(inner.words.size());
    words.insert(words.end(), inner.words.begin(), inner.words.end());
  }

  // Leaves room for the length of a sequence, to be set once it is known.
  size_t put_length() {
    words.push_back(0);
    return words.size() - 1;
  }

  std::vector<uint32_t> words;

 private:
  friend class Reader;
  static constexpr uint32_t kLarge = UINT32_MAX;
};

class Reader {
 public:
  explicit Reader(std::span<const uint32_t> words)
      : at_(words.data()), end_(words.data() + words.size()) {}

  uint64_t number() {
    const uint32_t first = word();
    if (first != Message::kLarge) [[likely]]
      return first;
    const uint64_t low = word();
    return low | uint64_t{word()} << 32;
  }
  Pair pair() { return {word(), word()}; }
  Reader message() {
    const uint64_t size = number();
    if (size > static_cast<uint64_t>(end_ - at_))
      throw std::length_error("a message ends too soon");
    return Reader({std::exchange(at_, at_ + size), size});
  }
  bool done() const { return at_ == end_; }

 private:
  uint32_t word() {
    if (done()) throw std::length_error("a message ends too soon");
    return *at_++;
  }

  const uint32_t *at_, *end_;
};

// Sends a request to all the shards, and replaces the reports with theirs.
using Exchange = std::function<void(const Message& request, std::vector<Message>& reports)>;

enum Side { kLeft, kRight };

// The pair that a token forms with its neighbour on one side.
inline Pair on(Side side, uint32_t neighbour, uint32_t own) {
  return side == kLeft ? Pair{neighbour, own} : Pair{own, neighbour};
}

}  // namespace isotok

// The ids of words seen lately. One thread uses it at a time.
#pragma once

#include <algorithm>
#include <cstring>
#include <functional>

#include "encode/model.hpp"

namespace isotok::encode {

class WordCache {
 public:
  // Appends the word's ids. `encode(word)` gives its Tokens, if they are not here already.
  template <class Encode>
  void append_ids(std::string_view word, std::vector<uint32_t>& ids, Encode&& encode) {
    if (word.size() > kLongestWord) {
      for (const Token& token : encode(word)) ids.push_back(token.id);
      return;
    }
    if (words_ * 2 >= kSlots || records_.size() >= kRecordRoom) forget();
    const uint64_t hash = std::hash<std::string_view>{}(word);
    const auto tag = static_cast<uint32_t>(hash >> 32 << 8 | word.size());
    size_t at = hash % kSlots;
    while (slots_[at].tag && !holds(slots_[at], tag, word)) at = (at + 1) % kSlots;
    if (!slots_[at].tag) slots_[at] = {tag, remember(word, encode(word))};

    const uint32_t* count = &records_[slots_[at].record + cells_for(word)];
    for (uint32_t i = 1; i <= *count; ++i) ids.push_back(count[i]);
  }

 private:
  static constexpr size_t kLongestWord = 255;
  static constexpr size_t kSlots = 1 << 19;
  static constexpr size_t kRecordRoom = 3 << 20;

  // The tag is part of the hash above the word's length, so only an empty slot's is zero.
  // A record is the word's bytes, the number of its ids, and the ids.
  struct Slot {
    uint32_t tag = 0, record = 0;
  };

  static size_t cells_for(std::string_view word) { return (word.size() + 3) / 4; }

  bool holds(Slot slot, uint32_t tag, std::string_view word) const {
    return slot.tag == tag && !std::memcmp(&records_[slot.record], word.data(), word.size());
  }

  uint32_t remember(std::string_view word, const Tokens& tokens) {
    const size_t record = records_.size();
    records_.resize(record + cells_for(word));
    std::memcpy(&records_[record], word.data(), word.size());
    records_.push_back(static_cast<uint32_t>(tokens.size()));
    for (const Token& token : tokens) records_.push_back(token.id);
    ++words_;
    return static_cast<uint32_t>(record);
  }

  void forget() {
    std::ranges::fill(slots_, Slot{});
    records_.clear();
    words_ = 0;
  }

  std::vector<Slot> slots_ = std::vector<Slot>(kSlots);
  std::vector<uint32_t> records_;
  size_t words_ = 0;
};

}  // namespace isotok::encode

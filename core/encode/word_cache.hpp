// The ids of words seen lately. One thread uses it at a time.
#pragma once

#include <algorithm>
#include <cstring>

#include "count/keys.hpp"
#include "encode/model.hpp"
#include "pages.hpp"

namespace isotok::encode {

// A list of ids with spare room past its end, so that short runs can be copied without a loop.
class IdList {
 public:
  size_t size() const { return size_; }

  // Where the next ids go. At least `room` fit there.
  uint32_t* end_with(size_t room) {
    if (ids_.size() < size_ + room) [[unlikely]]
      ids_.resize(size_ + std::max(room, std::min<size_t>(size_ + 64, 1 << 14)));
    return ids_.data() + size_;
  }
  void advance(size_t count) { size_ += count; }
  void push(uint32_t id) {
    *end_with(1) = id;
    advance(1);
  }

  void reserve(size_t size) { ids_.reserve(size); }
  std::vector<uint32_t> take() {
    ids_.resize(std::exchange(size_, 0));
    return std::move(ids_);
  }

 private:
  std::vector<uint32_t> ids_;
  size_t size_ = 0;
};

class WordCache {
 public:
  // A word of up to 15 bytes is its own key, with its length in the last byte. A longer one has
  // its hash, then its length. Only an empty slot has a `high` of zero.
  struct Key {
    uint64_t low, high;
    bool operator==(const Key&) const = default;
  };

  // The word is not empty. Bytes after it may be read, up to `readable_end`.
  static Key key_of(std::string_view word, const char* readable_end) {
    const uint64_t length = word.size();
    if (length > kInKey) return {WideSlot::hash_of_long(word), length};
    char padded[16];
    const char* bytes = word.data();
    if (readable_end - bytes < 16) [[unlikely]] {
      std::ranges::fill(std::ranges::copy(word, padded).out, std::end(padded), 0);
      bytes = padded;
    }
    static constexpr uint64_t kOnesThenZeros[] = {~uint64_t{0}, ~uint64_t{0}, 0, 0};
    const char* mask = reinterpret_cast<const char*>(kOnesThenZeros) + 16 - length;
    return {load_eight(bytes) & load_eight(mask),
            (load_eight(bytes + 8) & load_eight(mask + 8)) | length << 56};
  }

  void prefetch(Key key) const { __builtin_prefetch(&slots_[home(key)]); }

  // Appends the word's ids. `encode(word)` gives its Tokens, if they are not here already.
  template <class Encode>
  void append_ids(Key key, std::string_view word, IdList& ids, Encode&& encode) {
    const Slot* slot = &find(key, word);
    if (!slot->key.high) [[unlikely]] {
      const Tokens& tokens = encode(word);
      if (word.size() > kLongestWord) {
        for (const Token& token : tokens) ids.push(token.id);
        return;
      }
      slot = &remember(key, word, tokens);
    }
    if (is_whole(*slot)) [[likely]] {
      std::memcpy(ids.end_with(kInSlot), slot->ids, sizeof slot->ids);
    } else {
      std::copy_n(records_.data() + slot->ids[0], slot->count, ids.end_with(slot->count));
    }
    ids.advance(slot->count);
  }

 private:
  static constexpr size_t kInKey = 15, kInSlot = 3, kLongestWord = 1024;
  // At most 16 MiB of slots, and as much of records.
  static constexpr size_t kFirstSlots = 1 << 12, kMostSlots = 1 << 19, kRecordRoom = 1 << 22;

  // If the word and its ids do not both fit, ids[0] is the place of a record: ids, then bytes.
  struct Slot {
    Key key;
    uint32_t count, ids[kInSlot];
  };

  static bool is_whole(const Slot& slot) { return slot.key.high >> 56 && slot.count <= kInSlot; }

  size_t home(Key key) const { return mix(key.low, key.high) & (slots_.size() - 1); }
  size_t next(size_t at) const { return (at + 1) & (slots_.size() - 1); }

  // The word's slot, or the empty one where it belongs.
  Slot& find(Key key, std::string_view word) const {
    for (size_t at = home(key);; at = next(at)) {
      Slot& slot = slots_[at];
      if (slot.key == key && (word.size() <= kInKey || has_bytes(slot, word))) return slot;
      if (!slot.key.high) return slot;
    }
  }

  bool has_bytes(const Slot& slot, std::string_view word) const {
    return !std::memcmp(records_.data() + slot.ids[0] + slot.count, word.data(), word.size());
  }

  const Slot& remember(Key key, std::string_view word, const Tokens& tokens) {
    if (words_ * 2 >= slots_.size() || records_.size() >= kRecordRoom) make_room();
    ++words_;
    Slot& slot = find(key, word) = {key, static_cast<uint32_t>(tokens.size()), {}};
    uint32_t* ids = slot.ids;
    if (!is_whole(slot)) {
      slot.ids[0] = static_cast<uint32_t>(records_.size());
      records_.resize(records_.size() + slot.count + (word.size() + 3) / 4);
      ids = records_.data() + slot.ids[0];
      std::memcpy(ids + slot.count, word.data(), word.size());
    }
    std::ranges::transform(tokens, ids, &Token::id);
    return slot;
  }

  // Grows, or once it is at its largest, forgets everything.
  void make_room() {
    if (slots_.size() == kMostSlots || records_.size() >= kRecordRoom) {
      std::ranges::fill(slots_, Slot{});
      records_.clear();
      words_ = 0;
      return;
    }
    const auto old = std::exchange(slots_, Pages<Slot>(std::min(slots_.size() * 4, kMostSlots)));
    for (const Slot& slot : old) {
      if (!slot.key.high) continue;
      size_t at = home(slot.key);
      while (slots_[at].key.high) at = next(at);
      slots_[at] = slot;
    }
  }

  Pages<Slot> slots_{kFirstSlots};
  std::vector<uint32_t> records_;
  size_t words_ = 0;
};

}  // namespace isotok::encode

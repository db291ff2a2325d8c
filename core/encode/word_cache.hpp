// The ids of words seen lately. One thread uses it at a time.
#pragma once

#include <cstring>
#include <functional>

#include "count/keys.hpp"
#include "encode/id_list.hpp"
#include "encode/model.hpp"
#include "pages.hpp"
#include "scan/scanner.hpp"

namespace isotok::encode {

class WordCache {
 public:
  using Encode = std::function<const Tokens&(std::string_view word)>;

  // Appends the ids of each word, and calls `encode` for those that are not here already.
  // Bytes after a word may be read, up to `readable_end`.
  void append_ids(const WordBatch& batch, const uint8_t* readable_end, const Encode& encode,
                  IdList& ids);

 private:
  static constexpr size_t kInKey = 15, kInSlot = 3, kLongestWord = 1024;
  // At most 32 MiB of slots, and about as much of records.
  static constexpr size_t kFirstSlots = 1 << 12, kMostSlots = 1 << 20, kRecordRoom = 7 << 20;
  // Ids are copied this many at a time, so slots and records have that much room after them.
  static constexpr size_t kCopied = 8;

  // A word of up to 15 bytes is its own key, with its length in the last byte. A longer one has
  // its hash, then its length. Only an empty slot has a `high` of zero.
  struct Key {
    uint64_t low, high;
    bool operator==(const Key&) const = default;
  };

  // If the word and its ids do not both fit, `ids[0]` is the place of a record: ids, then bytes.
  struct Slot {
    Key key;
    uint16_t count, has_record;
    uint32_t ids[kInSlot];
  };

  static Key short_key(const void* sixteen, size_t length);
  size_t home(Key key) const { return mix(key.low, key.high) & mask_; }
  Slot& find(Key key, std::string_view word) const;
  bool remember(Slot& slot, Key key, std::string_view word, const Tokens& tokens);
  void copy_ids(std::span<const Slot* const> found, IdList& ids) const;
  void make_room(size_t words);

  size_t mask_ = kFirstSlots - 1;
  Pages<Slot> slots_{kFirstSlots + 1};
  std::vector<uint32_t> records_ = std::vector<uint32_t>(kCopied);
  size_t words_ = 0;
};

}  // namespace isotok::encode

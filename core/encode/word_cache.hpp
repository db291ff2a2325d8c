// A cache from words to their ids, for one thread at a time.
//
// It has two levels. The table holds every word, and is too large for the processor's caches. In
// front of the table stands a small array of recent short words, which answers most look-ups.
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
  // Appends the ids of words to a list, and writes where each word's ids end in the list.
  using Encode = std::function<void(Words words, IdList& ids, size_t* ends)>;

  // Appends the ids of each word, and calls `encode` for those that are not here already.
  // Bytes after a word may be read, up to `readable_end`.
  void append_ids(const WordBatch& batch, const uint8_t* readable_end, const Encode& encode,
                  IdList& ids);

 private:
  static constexpr size_t kInKey = 15, kInSlot = 7, kLongestWord = 1024;
  static constexpr int kRecentBits = 13;
  // At most 32 MiB of slots, and about as much of records.
  static constexpr size_t kFirstSlots = 1 << 12, kMostSlots = 1 << 20, kRecordRoom = 7 << 20;
  // Fresh memory costs more than encoding some words again, unless the text is long. So the table
  // takes its largest size only after it has been emptied this often.
  static constexpr size_t kEmptiedBeforeLargest = 8;

  // A word of up to 15 bytes is its own key, with its length in the lowest byte of `high`. The key
  // of a longer word has the word's hash, and its length above that byte. `high` is zero only in an
  // empty slot.
  struct Key {
    uint64_t low, high;
    bool operator==(const Key&) const = default;
    size_t recent_place() const { return (low + high) * 0x9E3779B97F4A7C15 >> (64 - kRecentBits); }
  };

  // A short word's ids, if they are few and each fits in 16 bits. Any other word has a record: its
  // ids, and then its bytes if it is long.
  struct Value {
    static constexpr uint16_t kHasRecord = 1 << 15;
    uint16_t ids[kInSlot];  // With a record, the first two hold its place.
    uint16_t count_and_flag;

    size_t count() const { return count_and_flag & (kHasRecord - 1); }
    bool has_record() const { return count_and_flag & kHasRecord; }
    uint32_t record() const { return ids[0] | uint32_t{ids[1]} << 16; }
  };

  struct Slot {
    Key key;
    Value value;
  };

  // A word of a batch that is left out of the draft, and the place there where its ids belong.
  struct Gap {
    Key key;
    uint32_t home;
    uint16_t row, place;
  };

  // The ids of a batch, with a gap for each word that is not among the recent words.
  struct Draft {
    uint16_t ids[kInSlot * WordBatch::kRoom + kWidenedAtOnce];
    size_t size;
    Gap gaps[WordBatch::kRoom];
    size_t gap_count;
  };

  static Key short_key(const uint8_t* sixteen, size_t length);
  static Key key_of(std::string_view word, const uint8_t* readable_end);
  // A home is even, so that the first two slots to try share a line of the processor's cache.
  uint32_t home(Key key) const { return mix(key.low, key.high) & (slots_.size() - 2); }
  void draft_of(const WordBatch& batch, const uint8_t* readable_end, Draft& draft) const;
  void find_slots(const WordBatch& batch, std::span<const Gap> gaps, const Encode& encode,
                  const Slot** found);
  void append_from(const Slot& slot, IdList& ids);
  Slot& find(Key key, std::string_view word, size_t home) const;
  void remember(Slot& slot, Key key, std::string_view word, std::span<const uint32_t> ids);
  void make_room(size_t words);

  Pages<Slot> recent_{size_t{1} << kRecentBits};
  Pages<Slot> slots_{kFirstSlots};
  IdList records_;
  // The words of one batch that the table lacks, and their ids.
  std::vector<std::string_view> new_words_;
  IdList new_ids_;
  size_t words_ = 0, times_emptied_ = 0;
};

}  // namespace isotok::encode

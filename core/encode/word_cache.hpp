// A cache from words to their ids, for one thread at a time.
//
// It has two levels. The table holds every word, and is too large for the processor's caches. In
// front of the table stands a small array of recent short words, which answers most look-ups.
#pragma once

#include <cstring>
#include <functional>

#include "encode/id_list.hpp"
#include "encode/model.hpp"
#include "encode/short_words.hpp"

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
  using Key = WordKey;
  using Value = WordValue;
  using Slot = WordSlot;

  static constexpr size_t kLongestWord = 1024;
  static constexpr size_t kKeptNewIds = 1 << 20;  // One huge word must not pin its memory.
  // At most 32 MiB of slots, and about as much of records.
  static constexpr size_t kFirstSlots = 1 << 12, kMostSlots = 1 << 20, kMostRecordIds = 7 << 20;
  // Fresh memory costs more than encoding some words again, unless the text is long. So the table
  // takes its largest size only after it has been emptied this often.
  static constexpr size_t kEmptiedBeforeLargest = 8;

  // A word of a batch that is not among the recent words.
  struct Miss {
    Key key;
    uint32_t home, row;
  };

  // The ids of a word that a value cannot hold.
  struct Spilled {
    const uint32_t* ids;
    size_t count, row;
  };

  // A home is even, so that the first two slots to try share a line of the processor's cache.
  uint32_t home(Key key) const { return mix(key.low, key.high) & (slots_.size() - 2); }
  size_t find_missed(const WordBatch& batch, std::span<const Miss> misses, const Encode& encode,
                     Value* values, Spilled* spilled);
  static void append(std::span<Value> values, std::span<const Spilled> spilled, IdList& ids);
  Slot& find(Key key, std::string_view word, size_t home) const;
  void remember(Slot& slot, Key key, std::string_view word, std::span<const uint32_t> ids);
  void make_room(size_t words);

  RecentWords recent_;
  Pages<Slot> slots_{kFirstSlots};
  IdList records_;
  // The words of one batch that the table lacks, and their ids.
  std::vector<std::string_view> new_words_;
  IdList new_ids_;
  size_t words_ = 0, times_emptied_ = 0;
};

}  // namespace isotok::encode

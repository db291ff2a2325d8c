#include "encode/word_cache.hpp"

namespace isotok::encode {
namespace {

std::string_view word_at(const WordBatch& batch, size_t row) {
  const auto* const begin = reinterpret_cast<const char*>(batch.begins[row]);
  return std::string_view(begin, batch.ends[row] - batch.begins[row]);
}

}  // namespace

// The key of a word of up to 15 bytes. A longer word gets a key that no slot has.
inline WordCache::Key WordCache::short_key(const uint8_t* sixteen, size_t length) {
  static constexpr auto kMasks = [] {
    std::array<std::array<uint64_t, kInKey + 2>, 2> masks{};
    for (size_t length = 1; length <= kInKey; ++length) {
      masks[0][length] = ~uint64_t{0} >> 8 * (8 - std::min<size_t>(length, 8));
      if (length > 8) masks[1][length] = ~uint64_t{0} >> 8 * (16 - length) << 8;
    }
    return masks;
  }();
  length = std::min(length, kInKey + 1);
  return {load_eight(sixteen) & kMasks[0][length],
          (load_eight(sixteen + 7) & kMasks[1][length]) + length};
}

inline WordCache::Key WordCache::key_of(std::string_view word, const uint8_t* readable_end) {
  if (word.size() > kInKey) return {WideSlot::hash_of_long(word), word.size() << 8};
  const auto* const bytes = reinterpret_cast<const uint8_t*>(word.data());
  if (readable_end - bytes >= 16) return short_key(bytes, word.size());
  uint8_t sixteen[16] = {};
  std::memcpy(sixteen, bytes, word.size());
  return short_key(sixteen, word.size());
}

// The words that the array of recent words lacks (the gaps) are looked up in the table. That takes
// several passes, so that the table's memory can be prefetched.
void WordCache::append_ids(const WordBatch& batch, const uint8_t* readable_end,
                           const Encode& encode, IdList& ids) {
  make_room(batch.size);
  Draft draft;
  draft_of(batch, readable_end, draft);
  const std::span gaps(draft.gaps, draft.gap_count);
  const Slot* slots[WordBatch::kRoom];
  find_slots(batch, gaps, encode, slots);

  size_t copied = 0;
  for (size_t i = 0; i < gaps.size(); ++i) {
    append_widened(draft.ids + copied, gaps[i].place - copied, ids);
    copied = gaps[i].place;
    if (slots[i]) {
      append_from(*slots[i], ids);
    } else {
      const std::string_view word = word_at(batch, gaps[i].row);
      size_t end;
      encode({&word, 1}, ids, &end);
    }
  }
  append_widened(draft.ids + copied, draft.size - copied, ids);
}

// Finds the slot of each gap's word, or null if it is too long to keep. New words are encoded in
// one call, and added to the table.
void WordCache::find_slots(const WordBatch& batch, std::span<const Gap> gaps, const Encode& encode,
                           const Slot** found) {
  for (const Gap& gap : gaps) {
    const Value& value = slots_[gap.home].value;
    __builtin_prefetch(records_.data() + value.record() * value.has_record());
  }
  new_words_.clear();
  uint16_t new_gaps[WordBatch::kRoom];
  for (size_t i = 0; i < gaps.size(); ++i) {
    const std::string_view word = word_at(batch, gaps[i].row);
    found[i] = &find(gaps[i].key, word, gaps[i].home);
    if (found[i]->key.high) continue;
    found[i] = nullptr;
    if (word.size() > kLongestWord) continue;
    new_gaps[new_words_.size()] = static_cast<uint16_t>(i);
    new_words_.push_back(word);
  }

  size_t bounds[WordBatch::kRoom + 1];
  bounds[0] = 0;
  new_ids_.clear();
  encode(new_words_, new_ids_, bounds + 1);
  for (size_t i = 0; i < new_words_.size(); ++i) {
    const std::span ids(new_ids_.data() + bounds[i], new_ids_.data() + bounds[i + 1]);
    if (ids.size() >= Value::kHasRecord) continue;
    const Gap& gap = gaps[new_gaps[i]];
    Slot& slot = find(gap.key, new_words_[i], gap.home);  // A batch may have a new word twice.
    if (!slot.key.high) remember(slot, gap.key, new_words_[i], ids);
    found[new_gaps[i]] = &slot;
  }
}

// Looks a batch up among the recent words. Each value is copied whole, and overwrites the unused
// end of the value before it.
//
// Several words are looked up before any of their ids are stored, for the reason in in_groups.hpp.
void WordCache::draft_of(const WordBatch& batch, const uint8_t* readable_end, Draft& draft) const {
  using Vector = uint16_t __attribute__((vector_size(sizeof(Value))));
  constexpr size_t kAtOnce = 4;
  const auto *const begins = batch.begins, *const ends = batch.ends;
  const Slot* const slots = recent_.begin();
  size_t padded = batch.size, row = 0, size = 0, gaps = 0;
  while (padded && readable_end - begins[padded - 1] < 16) --padded;
  const auto leave_out = [&](size_t at) {
    const Key key = key_of(word_at(batch, at), readable_end);
    draft.gaps[gaps] = {key, home(key), static_cast<uint16_t>(at), static_cast<uint16_t>(size)};
    __builtin_prefetch(&slots_[draft.gaps[gaps++].home]);
  };
  for (; row + kAtOnce <= padded; row += kAtOnce) {
    Vector values[kAtOnce];
    size_t counts[kAtOnce];
#pragma GCC unroll 4
    for (size_t i = 0; i < kAtOnce; ++i) {
      const Key key = short_key(begins[row + i], ends[row + i] - begins[row + i]);
      const Slot& slot = slots[key.recent_place()];
      const bool differs = (slot.key.low ^ key.low) | (slot.key.high ^ key.high);
      std::memcpy(&values[i], &slot.value, sizeof(Value));
      counts[i] = differs ? 0 : slot.value.count_and_flag;
    }
#pragma GCC unroll 4
    for (size_t i = 0; i < kAtOnce; ++i) {
      std::memcpy(draft.ids + size, &values[i], sizeof(Value));
      if (counts[i] == 0) [[unlikely]]
        leave_out(row + i);
      size += counts[i];
    }
  }
  for (; row < batch.size; ++row) leave_out(row);
  draft.size = size;
  draft.gap_count = gaps;
}

inline void WordCache::append_from(const Slot& slot, IdList& ids) {
  if (slot.value.has_record()) {
    const size_t size = ids.size();
    ids.resize(size + slot.value.count());
    std::copy_n(records_.data() + slot.value.record(), slot.value.count(), ids.data() + size);
    return;
  }
  uint16_t narrow[kWidenedAtOnce] = {};
  std::memcpy(narrow, &slot.value, sizeof(Value));
  append_widened(narrow, slot.value.count(), ids);
  recent_[slot.key.recent_place()] = slot;
}

// The word's slot, or the empty one where it belongs.
inline WordCache::Slot& WordCache::find(Key key, std::string_view word, size_t home) const {
  const auto has_bytes = [&](const Value& value) {
    return !std::memcmp(records_.data() + value.record() + value.count(), word.data(), word.size());
  };
  for (size_t at = home;; at = (at + 1) & (slots_.size() - 1)) {
    Slot& slot = slots_[at];
    if (slot.key == key && (word.size() <= kInKey || has_bytes(slot.value))) return slot;
    if (!slot.key.high) return slot;
  }
}

void WordCache::remember(Slot& slot, Key key, std::string_view word,
                         std::span<const uint32_t> ids) {
  const bool is_long = word.size() > kInKey;
  const auto is_narrow = [](uint32_t id) { return id <= UINT16_MAX; };
  Value value{{}, static_cast<uint16_t>(ids.size())};
  if (!is_long && ids.size() <= kInSlot && std::ranges::all_of(ids, is_narrow)) {
    std::ranges::copy(ids, value.ids);
  } else {
    const size_t place = records_.size();
    records_.resize(place + ids.size() + (is_long ? (word.size() + 3) / 4 : 0));
    std::ranges::copy(ids, records_.data() + place);
    if (is_long) std::memcpy(records_.data() + place + ids.size(), word.data(), word.size());
    value.ids[0] = static_cast<uint16_t>(place);
    value.ids[1] = static_cast<uint16_t>(place >> 16);
    value.count_and_flag |= Value::kHasRecord;
  }
  slot = {key, value};
  ++words_;
}

// Grows the table, or empties it if its slots or records are at their limit. The recent words stay.
void WordCache::make_room(size_t words) {
  const size_t size = slots_.size();
  const bool has_slots = 4 * (words_ + words) <= 3 * size;
  if (has_slots && records_.size() < kRecordRoom) return;
  const size_t most = times_emptied_ < kEmptiedBeforeLargest ? kMostSlots / 4 : kMostSlots;
  if (has_slots || size == most) {
    ++times_emptied_;
    std::ranges::fill(slots_, Slot{});
    records_.clear();
    words_ = 0;
    return;
  }
  // Untouched pages cost nothing, whereas a list that grows is copied to fresh ones.
  if (size * 4 == most) records_.reserve(kRecordRoom + kRecordRoom / 8);
  const auto old = std::exchange(slots_, Pages<Slot>(size * 4));
  for (const Slot& slot : old) {
    if (!slot.key.high) continue;
    size_t at = home(slot.key);
    while (slots_[at].key.high) at = (at + 1) & (slots_.size() - 1);
    slots_[at] = slot;
  }
}

}  // namespace isotok::encode

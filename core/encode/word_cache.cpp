#include "encode/word_cache.hpp"

namespace isotok::encode {

// A word of more than 15 bytes gets a key that no slot has.
inline WordCache::Key WordCache::short_key(const void* sixteen, size_t length) {
  static constexpr uint64_t kOnesThenZeros[] = {~uint64_t{0}, ~uint64_t{0}, 0, 0};
  length = std::min(length, kInKey + 1);  // No slot has bit 4 set in the last byte of its key.
  const char* mask = reinterpret_cast<const char*>(kOnesThenZeros) + 16 - length;
  const uint64_t high = load_eight(static_cast<const char*>(sixteen) + 8) & load_eight(mask + 8);
  return {load_eight(sixteen) & load_eight(mask), high | uint64_t{length} << 56};
}

// Each pass runs over the whole batch, so that memory is fetched before it is needed and the
// common word, a short one in its home slot, meets no branch that could be mispredicted.
void WordCache::append_ids(const WordBatch& batch, const uint8_t* readable_end,
                           const Encode& encode, IdList& ids) {
  const size_t size = batch.size;
  const auto *const begins = batch.begins, *const ends = batch.ends;
  const auto word_at = [&](size_t row) {
    return std::string_view(reinterpret_cast<const char*>(begins[row]), ends[row] - begins[row]);
  };
  make_room(size);

  Key keys[WordBatch::kRoom];
  const Slot* found[WordBatch::kRoom];
  const auto fetch = [&, slots = slots_.begin(), mask = mask_](size_t row, Key key) {
    keys[row] = key;
    __builtin_prefetch(found[row] = slots + (mix(key.low, key.high) & mask));
  };
  size_t padded = size;
  while (padded && readable_end - begins[padded - 1] < 16) --padded;
  for (size_t row = 0; row < padded; ++row) {
    fetch(row, short_key(begins[row], ends[row] - begins[row]));
  }
  for (size_t row = padded; row < size; ++row) {
    uint8_t sixteen[16] = {};
    std::copy(begins[row], ends[row], sixteen);
    fetch(row, short_key(sixteen, ends[row] - begins[row]));
  }

  // The rows that need more than a look at the home slot, gathered through a mask of 64.
  uint16_t others[WordBatch::kRoom];
  size_t other_count = 0;
  for (size_t start = 0; start < size; start += 64) {
    uint64_t mask = 0;
    for (size_t row = std::min(start + 64, size); row-- > start;) {
      const Key there = found[row]->key;
      mask = 2 * mask + (((there.low ^ keys[row].low) | (there.high ^ keys[row].high)) != 0);
    }
    for (; mask; mask &= mask - 1) others[other_count++] = start + std::countr_zero(mask);
  }
  for (const size_t row : std::span(others, other_count)) {
    if (const auto word = word_at(row); word.size() > kInKey) {
      fetch(row, {WideSlot::hash_of_long(word), word.size()});
    }
  }
  for (const size_t row : std::span(others, other_count)) {
    __builtin_prefetch(records_.data() + found[row]->ids[0] * found[row]->has_record);
  }

  size_t copied = 0;
  for (const size_t row : std::span(others, other_count)) {
    const std::string_view word = word_at(row);
    Slot& slot = find(keys[row], word);
    found[row] = &slot;
    if (slot.key.high) continue;
    const Tokens& tokens = encode(word);
    if (remember(slot, keys[row], word, tokens)) continue;
    copy_ids({found + copied, found + row}, ids);
    copied = row + 1;
    for (const Token& token : tokens) ids.push(token.id);
  }
  copy_ids({found + copied, found + size}, ids);
}

// Where speculative store bypass is off, as on many cloud machines, a load waits for the address
// of every earlier store. So the addresses are worked out first, in a loop of their own.
void WordCache::copy_ids(std::span<const Slot* const> found, IdList& ids) const {
  const void* sources[WordBatch::kRoom];
  uint32_t places[WordBatch::kRoom + 1];
  uint16_t longer[WordBatch::kRoom];
  size_t longer_count = 0;
  uint32_t total = 0;
  const auto records = reinterpret_cast<uintptr_t>(records_.data());
  for (size_t start = 0; start < found.size(); start += 64) {
    const size_t stop = std::min(start + 64, found.size());
    uint64_t mask = 0;
    for (size_t row = start; row < stop; ++row) {
      const Slot& slot = *found[row];
      const auto own = reinterpret_cast<uintptr_t>(slot.ids);
      const uintptr_t record = records + sizeof(uint32_t) * slot.ids[0];
      sources[row] = reinterpret_cast<void*>(own ^ ((own ^ record) & -uintptr_t{slot.has_record}));
      __builtin_prefetch(sources[row]);
      places[row] = total;
      total += slot.count;
      mask |= uint64_t{slot.count > kCopied} << (row - start);
    }
    for (; mask; mask &= mask - 1) longer[longer_count++] = start + std::countr_zero(mask);
  }

  uint32_t* const out = ids.end_with(total + kCopied);
  size_t row = 0;
  for (; row + 4 <= found.size(); row += 4) {
    using Four = uint32_t __attribute__((vector_size(16)));
    static_assert(kCopied == 8);
    Four low[4], high[4];
    uint32_t* targets[4];
#pragma GCC unroll 4
    for (size_t i = 0; i < 4; ++i) {
      const auto* const source = static_cast<const uint32_t*>(sources[row + i]);
      std::memcpy(&low[i], source, sizeof(Four));
      std::memcpy(&high[i], source + 4, sizeof(Four));
      targets[i] = out + places[row + i];
    }
#pragma GCC unroll 4
    for (size_t i = 0; i < 4; ++i) {
      std::memcpy(targets[i], &low[i], sizeof(Four));
      std::memcpy(targets[i] + 4, &high[i], sizeof(Four));
    }
  }
  for (; row < found.size(); ++row) {
    std::memcpy(out + places[row], sources[row], kCopied * sizeof(uint32_t));
  }
  for (const size_t at : std::span(longer, longer_count)) {
    std::memcpy(out + places[at], sources[at], found[at]->count * sizeof(uint32_t));
  }
  ids.advance(total);
}

// The word's slot, or the empty one where it belongs.
inline WordCache::Slot& WordCache::find(Key key, std::string_view word) const {
  const auto has_bytes = [&](const Slot& slot) {
    return !std::memcmp(records_.data() + slot.ids[0] + slot.count, word.data(), word.size());
  };
  for (size_t at = home(key);; at = (at + 1) & mask_) {
    Slot& slot = slots_[at];
    if (slot.key == key && (word.size() <= kInKey || has_bytes(slot))) return slot;
    if (!slot.key.high) return slot;
  }
}

// False if the word is too long to keep.
bool WordCache::remember(Slot& slot, Key key, std::string_view word, const Tokens& tokens) {
  if (word.size() > kLongestWord || tokens.size() > UINT16_MAX) return false;
  const bool is_long = word.size() > kInKey;
  Slot filled{key, static_cast<uint16_t>(tokens.size()), is_long || tokens.size() > kInSlot, {}};
  uint32_t* ids = filled.ids;
  if (filled.has_record) {
    filled.ids[0] = static_cast<uint32_t>(records_.size() - kCopied);
    records_.resize(records_.size() + filled.count + (is_long ? (word.size() + 3) / 4 : 0));
    ids = records_.data() + filled.ids[0];
    if (is_long) std::memcpy(ids + filled.count, word.data(), word.size());
  }
  std::ranges::transform(tokens, ids, &Token::id);
  slot = filled;
  ++words_;
  return true;
}

// Grows, or once it is at its largest, forgets everything.
void WordCache::make_room(size_t words) {
  const size_t size = mask_ + 1;
  const bool has_slots = (words_ + words) * (size < kMostSlots ? 4 : 2) <= size;
  if (has_slots && records_.size() < kRecordRoom) return;
  if (has_slots || size == kMostSlots) {
    std::ranges::fill(slots_, Slot{});
    records_.assign(kCopied, 0);
    words_ = 0;
    return;
  }
  const auto old = std::exchange(slots_, Pages<Slot>(size * 4 + 1));
  mask_ = size * 4 - 1;
  for (const Slot& slot : old) {
    if (!slot.key.high) continue;
    size_t at = home(slot.key);
    while (slots_[at].key.high) at = (at + 1) & mask_;
    slots_[at] = slot;
  }
}

}  // namespace isotok::encode

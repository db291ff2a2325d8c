#include "count/counter.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <stdexcept>

namespace isotok {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr size_t kShortBytes = 15;
constexpr uint64_t kLongTag = uint64_t{255} << 56;
constexpr int kFirstBits = 11;
constexpr size_t kLargestBlock = 4 << 20;

uint64_t load(const void* bytes) {
  uint64_t value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

uint64_t mix(uint64_t a, uint64_t b) {
  const auto product =
      static_cast<unsigned __int128>(a ^ 0x9E3779B97F4A7C15) * (b ^ 0xD1B54A32D192ED03);
  return static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64);
}

uint64_t hash_long(std::string_view word) {
  const char* last = word.data() + word.size() - 16;
  uint64_t hash = word.size();
  for (const char* at = word.data(); at < last; at += 16) hash = mix(load(at) + hash, load(at + 8));
  return mix(load(last) + hash, load(last + 8));
}

// By length, the bits of a 16-byte load that belong to the word.
constexpr auto kKeep = [] {
  std::array<std::array<uint64_t, 2>, kShortBytes + 1> keep{};
  for (size_t length = 0; length <= kShortBytes; ++length) {
    for (size_t i = 0; i < length; ++i) keep[length][i / 8] |= uint64_t{255} << i % 8 * 8;
  }
  return keep;
}();

[[noreturn]] void overflow() { throw std::overflow_error("a count passed 2^64"); }

void increase(uint64_t& count, uint64_t weight) {
  if (__builtin_add_overflow(count, weight, &count)) overflow();
}

}  // namespace

Counter::Counter() : slots_(size_t{1} << kFirstBits), shift_(64 - kFirstBits) {}

inline Counter::Key Counter::short_key(const uint8_t* word, size_t length,
                                       const uint8_t* readable_end) {
  uint8_t padded[16];
  if (readable_end - word < 16) [[unlikely]] {
    std::fill(std::copy_n(word, length, padded), std::end(padded), 0);
    word = padded;
  }
  // One more than the length, so that not even the empty word has the key of an empty slot.
  return {load(word) & kKeep[length][0], (load(word + 8) & kKeep[length][1]) | (length + 1) << 56};
}

inline uint64_t Counter::hash_of(const Key& key) {
  return key.high >= kLongTag ? key.low : mix(key.low, key.high);
}

inline std::string_view Counter::word_of(const Key& key) {
  if (key.high < kLongTag) return {reinterpret_cast<const char*>(&key), (key.high >> 56) - 1};
  const auto* kept = reinterpret_cast<const char*>(key.high & ~kLongTag);
  return {kept + 8, load(kept)};
}

// Keys first and probes afterwards: by then each slot is on its way into the cache.
template <class WeightOf>
void Counter::add_batch(const WordBatch& batch, const uint8_t* readable_end, WeightOf weight_of) {
  while ((size_ + batch.size) * 4 > slots_.size() * 3) grow();
  struct Probe {
    Key key;
    Slot* slot;
    uint64_t weight;
  } probes[WordBatch::kRoom];
  uint32_t long_rows[WordBatch::kRoom];
  size_t longs = 0;
  Probe* last = probes;
  Slot* const slots = slots_.begin();
  const int shift = shift_;
  const auto* const ends = batch.ends;
  for (size_t i = 0, size = batch.size; i < size; ++i) {
    const size_t length = ends[i] - batch.begins[i];
    if (length > kShortBytes) [[unlikely]] {
      long_rows[longs++] = i;
      continue;
    }
    const Key key = short_key(batch.begins[i], length, readable_end);
    Slot* slot = slots + (mix(key.low, key.high) >> shift);
    __builtin_prefetch(slot);
    *last++ = {key, slot, weight_of(i)};
  }
  const auto long_word = [&](size_t k) {
    const uint8_t* begin = batch.begins[long_rows[k]];
    return std::string_view(reinterpret_cast<const char*>(begin), ends[long_rows[k]] - begin);
  };
  uint64_t hashes[WordBatch::kRoom];
  for (size_t k = 0; k < longs; ++k) {
    hashes[k] = hash_long(long_word(k));
    __builtin_prefetch(slots + (hashes[k] >> shift));
  }
  for (const Probe* probe = probes; probe < last; ++probe) {
    const Key& found = probe->slot->key;
    if (((found.low ^ probe->key.low) | (found.high ^ probe->key.high)) == 0) [[likely]] {
      increase(probe->slot->count, probe->weight);
    } else {
      add_short(probe->key, probe->slot, probe->weight);
    }
  }
  for (size_t k = 0; k < longs; ++k) {
    const Key& found = slots[hashes[k] >> shift].key;
    if (found.low == hashes[k]) __builtin_prefetch(reinterpret_cast<void*>(found.high & ~kLongTag));
  }
  for (size_t k = 0; k < longs; ++k) add_long(long_word(k), hashes[k], weight_of(long_rows[k]));
}

void Counter::add_short(Key key, Slot* slot, uint64_t weight) {
  for (; slot->count; slot = slot + 1 == slots_.end() ? slots_.begin() : slot + 1) {
    if (slot->key.low == key.low && slot->key.high == key.high)
      return increase(slot->count, weight);
  }
  *slot = {key, weight};
  ++size_;
}

void Counter::add_long(std::string_view word, uint64_t hash, uint64_t weight) {
  Slot* slot = &slots_[hash >> shift_];
  for (; slot->count; slot = slot + 1 == slots_.end() ? slots_.begin() : slot + 1) {
    if (slot->key.low == hash && word_of(slot->key) == word) return increase(slot->count, weight);
  }
  *slot = {{hash, reinterpret_cast<uintptr_t>(keep(word)) | kLongTag}, weight};
  ++size_;
}

const uint8_t* Counter::keep(std::string_view word) {
  const uint64_t length = word.size();
  if (room_ < 8 + length) {
    const size_t block = std::clamp<size_t>(std::bit_ceil(spelled_bytes_), 1 << 16, kLargestBlock);
    room_ = spellings_.emplace_back(std::max<size_t>(block, 8 + length)).size();
    spelled_bytes_ += room_;
  }
  uint8_t* kept = spellings_.back().end() - room_;
  room_ -= 8 + length;
  std::memcpy(kept, &length, 8);
  std::memcpy(kept + 8, word.data(), length);
  return kept;
}

// The more frequent word wins a contested slot, so that nearly every probe ends at its first.
void Counter::grow() {
  Pages<Slot> grown(slots_.size() * 2);
  --shift_;
  for (Slot moving : slots_) {
    if (!moving.count) continue;
    size_t index = hash_of(moving.key) >> shift_;
    for (; grown[index].count; index = (index + 1) & (grown.size() - 1)) {
      if (grown[index].count < moving.count) std::swap(grown[index], moving);
    }
    grown[index] = moving;
  }
  slots_ = std::move(grown);
}

void Counter::count(const Scanner& scanner, Strings texts, std::span<const uint64_t> weights) {
  WordBatch batch;
  for (size_t row = 0, stop = 0; row < texts.size; row = stop) {
    const uint64_t weight = weights.empty() ? 1 : weights[row];
    stop = weights.empty() ? texts.size : row;
    while (stop < texts.size && weights[stop] == weight) ++stop;
    for (Cursor cursor({texts.offsets + row, texts.data, stop - row}); weight && cursor.more();) {
      scanner.scan(cursor, batch);
      add_batch(batch, texts.begin(texts.size), [weight](size_t) { return weight; });
    }
  }
}

void Counter::add(Strings words, std::span<const uint64_t> counts, uint64_t factor) {
  // Drained words come in the order of their hashes. Taken in that order they would pile up in
  // one corner of a smaller table, so each batch comes from all over the column.
  const size_t stride = words.size / (WordBatch::kTarget / 8) / 8 * 8 + 8;
  WordBatch batch;
  uint64_t weights[WordBatch::kRoom];
  for (size_t first = 0; first < stride; first += 8) {
    batch.size = 0;
    for (size_t start = first; start < words.size; start += stride) {
      for (size_t row = start; row < std::min(start + 8, words.size); ++row) {
        uint64_t& weight = weights[batch.size];
        if (__builtin_mul_overflow(counts.empty() ? 1 : counts[row], factor, &weight)) overflow();
        batch.begins[batch.size] = words.begin(row);
        batch.own_ends[batch.size] = words.end(row);
        batch.size += weight != 0;
      }
    }
    add_batch(batch, words.begin(words.size), [&](size_t i) { return weights[i]; });
  }
}

std::vector<WordCounts> Counter::drain(size_t partitions) {
  // The low half of the hash, since the high half picks the slot.
  const auto part_of = [&](const Key& key) {
    return (hash_of(key) & UINT32_MAX) * partitions >> 32;
  };
  Slot* last = slots_.begin();
  for (const Slot slot : slots_) {
    *last = slot;
    last += slot.count != 0;
  }
  const auto each_word = [&](auto visit) {
    for (const Slot* slot = slots_.begin(); slot < last; ++slot) {
      if (last - slot > 16)
        __builtin_prefetch(reinterpret_cast<void*>(slot[16].key.high & ~kLongTag));
      visit(part_of(slot->key), word_of(slot->key), slot->count);
    }
  };
  std::vector<size_t> rows(partitions), bytes(partitions);
  each_word([&](size_t part, std::string_view word, uint64_t) {
    ++rows[part];
    bytes[part] += word.size();
  });
  std::vector<WordCounts> parts(partitions);
  for (size_t part = 0; part < partitions; ++part) {
    parts[part].words.offsets.reserve(rows[part] + 1);
    parts[part].words.data.reserve(bytes[part]);
    parts[part].counts.reserve(rows[part]);
  }
  each_word([&](size_t part, std::string_view word, uint64_t count) {
    parts[part].words.push(word);
    parts[part].counts.push_back(count);
  });
  *this = Counter();
  return parts;
}

}  // namespace isotok

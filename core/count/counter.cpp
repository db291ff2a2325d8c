#include "count/counter.hpp"

#include "vectors.hpp"

namespace isotok {
namespace {

constexpr size_t kLargestBlock = 4 << 20;
constexpr size_t kLookAhead = 32;

struct Once {
  uint64_t operator()(size_t) const { return 1; }
};

// Writes the key of each word, and lists the rows of the words that are too long for a TinySlot.
template <class Vector>
[[gnu::always_inline]] inline size_t make_keys(const WordBatch& batch, const uint8_t* readable_end,
                                               uint64_t* keys, uint16_t* wide_rows) {
  using Lanes = NumbersLike<Vector>;
  constexpr size_t kLanes = sizeof(Lanes) / 8;
  const auto *const begins = batch.begins, *const ends = batch.ends;
  size_t padded = batch.size, row = 0, wide = 0;
  while (padded && readable_end - begins[padded - 1] < 8) --padded;
  while (row + kLanes <= padded) {
    const size_t start = row, stop = std::min(start + 64, padded);
    Lanes bits, masks{};
    for (size_t lane = 0; lane < kLanes; ++lane) bits[lane] = 1 << lane;
    for (; row + kLanes <= stop; row += kLanes, bits <<= kLanes) {
      Lanes begin, end, key;
      std::memcpy(&begin, begins + row, sizeof begin);
      std::memcpy(&end, ends + row, sizeof end);
      for (size_t lane = 0; lane < kLanes; ++lane) key[lane] = load_eight(begins[row + lane]);
      TinySlot::to_key<Lanes>(key, end - begin);
      std::memcpy(keys + row, &key, sizeof key);
      masks |= bits & Lanes(key == TinySlot::kStandIn);
    }
    uint64_t mask = 0;
    for (size_t lane = 0; lane < kLanes; ++lane) mask |= masks[lane];
    for (; mask; mask &= mask - 1) wide_rows[wide++] = start + std::countr_zero(mask);
  }
  for (; row < batch.size; ++row) {
    const uint64_t length = ends[row] - begins[row];
    keys[row] = __builtin_bswap64(
        leading_bytes(begins[row], std::min<size_t>(length, 8), readable_end - begins[row]));
    TinySlot::to_key(keys[row], length);
    wide_rows[wide] = row;
    wide += keys[row] == TinySlot::kStandIn;
  }
  return wide;
}

}  // namespace

// Computes a batch's keys first and probes afterwards, so that each slot can be prefetched.
//
// A load may have to wait for the address of every earlier store (see in_groups.hpp). So long words
// are not set apart in this loop: they all probe one stand-in slot. For the same reason, keys are
// loaded several at a time.
template <class WeightOf>
void Counter::add_batch(const WordBatch& batch, const uint8_t* readable_end, WeightOf weight_of) {
  const auto home_of = tiny_.reserve(batch.size);
  const size_t size = batch.size;
  uint64_t keys[WordBatch::kRoom + kLookAhead];
  uint16_t wide_rows[WordBatch::kRoom];
  const size_t wide = with_widest_vectors([&]<class Vector>(Vector*) {
    return make_keys<Vector>(batch, readable_end, keys, wide_rows);
  });
  std::fill_n(keys + size, kLookAhead, TinySlot::kStandIn);
  for (size_t row = 0; row < kLookAhead; ++row) __builtin_prefetch(home_of(keys[row]));
  add_wide(batch, {wide_rows, wide}, weight_of);

  const auto add_tiny = [&](size_t row, uint64_t key) {
    const uint64_t weight = key == TinySlot::kStandIn ? 1 : weight_of(row);
    TinySlot* const home = home_of(key);
    if (home->key == key) [[likely]] {
      increase(home->count, weight);
    } else {
      tiny_.add(
          home, weight, [key](const TinySlot& slot) { return slot.key == key; },
          [key] { return TinySlot{key, 0}; });
    }
  };
  size_t row = 0;
  for (; row + 8 <= size; row += 8) {
    uint64_t group[8];
#pragma GCC unroll 8
    for (size_t i = 0; i < 8; ++i) {
      group[i] = keys[row + i];
      __builtin_prefetch(home_of(keys[row + i + kLookAhead]));
    }
#pragma GCC unroll 8
    for (size_t i = 0; i < 8; ++i) add_tiny(row + i, group[i]);
  }
  for (; row < size; ++row) add_tiny(row, keys[row]);
}

template <class WeightOf>
void Counter::add_wide(const WordBatch& batch, std::span<const uint16_t> rows, WeightOf weight_of) {
  const auto home_of = wide_.reserve(rows.size());
  const auto word_at = [&](size_t row) {
    const auto* begin = reinterpret_cast<const char*>(batch.begins[row]);
    return std::string_view(begin, batch.ends[row] - batch.begins[row]);
  };
  uint16_t inner_rows[WordBatch::kRoom], long_rows[WordBatch::kRoom];
  size_t inner = 0, longs = 0;
  for (const uint16_t row : rows) {
    inner_rows[inner] = long_rows[longs] = row;
    const bool fits = WideSlot::fits(word_at(row).size());
    inner += fits;
    longs += !fits;
  }
  uint64_t hashes[WordBatch::kRoom];
  for (size_t i = 0; i < longs; ++i) {
    hashes[i] = WideSlot::hash_of_long(word_at(long_rows[i]));
    __builtin_prefetch(home_of(hashes[i]));
  }
  WideSlot keys[WordBatch::kRoom];
  WideSlot* homes[WordBatch::kRoom];
  for (size_t i = 0; i < inner; ++i) {
    keys[i] = WideSlot::of(batch.begins[inner_rows[i]], word_at(inner_rows[i]).size());
    homes[i] = home_of(mix(keys[i].low, keys[i].high));
    __builtin_prefetch(homes[i]);
    __builtin_prefetch(&homes[i]->count);
  }
  for (size_t i = 0; i < longs; ++i) {
    const WideSlot* const home = home_of(hashes[i]);
    home->low == hashes[i] ? __builtin_prefetch(home->kept()) : wide_.prefetch_after(home);
  }
  // Words that are at home are counted first, with no branch. The others go past a few slots.
  uint16_t away[WordBatch::kRoom];
  size_t aways = 0;
  for (size_t i = 0; i < inner; ++i) {
    const bool is_home = (homes[i]->low == keys[i].low) & (homes[i]->high == keys[i].high);
    increase(homes[i]->count, weight_of(inner_rows[i]) & -uint64_t{is_home});
    away[aways] = i;
    aways += !is_home;
  }
  for (const uint16_t i : std::span(away, aways)) wide_.prefetch_after(homes[i]);
  for (const uint16_t i : std::span(away, aways)) {
    const WideSlot& key = keys[i];
    const auto matches = [&](const WideSlot& slot) {
      return slot.low == key.low && slot.high == key.high;
    };
    wide_.add(homes[i], weight_of(inner_rows[i]), matches, [&] { return key; });
  }
  for (size_t i = 0; i < longs; ++i) {
    const std::string_view word = word_at(long_rows[i]);
    const auto matches = [&](const WideSlot& slot) {
      return slot.low == hashes[i] && !slot.own_length() && slot.kept_word() == word;
    };
    wide_.add(home_of(hashes[i]), weight_of(long_rows[i]), matches,
              [&] { return WideSlot::kept_at(keep(word), hashes[i]); });
  }
}

const uint8_t* Counter::keep(std::string_view word) {
  const uint64_t length = word.size();
  if (room_ < 8 + length) {
    const size_t block = std::clamp<size_t>(std::bit_ceil(kept_bytes_), 1 << 8, kLargestBlock);
    room_ = kept_.emplace_back(std::max<size_t>(block, 8 + length)).size();
    kept_bytes_ += room_;
  }
  uint8_t* kept = kept_.back().end() - room_;
  room_ -= 8 + length;
  std::memcpy(kept, &length, 8);
  std::copy(word.begin(), word.end(), kept + 8);
  return kept;
}

void Counter::count(const Scanner& scanner, Strings texts, std::span<const uint64_t> weights) {
  WordBatch batch;
  for (size_t row = 0, stop = 0; row < texts.size; row = stop) {
    const uint64_t weight = weights.empty() ? 1 : weights[row];
    stop = weights.empty() ? texts.size : row;
    while (stop < texts.size && weights[stop] == weight) ++stop;
    for (Cursor cursor({texts.offsets + row, texts.data, stop - row}); weight && cursor.more();) {
      scanner.scan(cursor, batch);
      if (weight == 1) {
        add_batch(batch, texts.begin(texts.size), Once());
      } else {
        add_batch(batch, texts.begin(texts.size), [weight](size_t) { return weight; });
      }
    }
  }
}

void Counter::add(Strings words, std::span<const uint64_t> counts, uint64_t factor) {
  // Drained words come in the order of their hashes, and would pile up in one corner of a table
  // that had to grow for them.
  size_t tiny = 0;
  for (size_t row = 0; row < words.size; ++row) tiny += words.length(row) < TinySlot::kTooLong;
  tiny_.reserve(tiny);
  wide_.reserve(words.size - tiny);
  WordBatch batch;
  uint64_t weights[WordBatch::kRoom];
  for (size_t row = 0; row < words.size;) {
    size_t size = 0;
    for (const size_t stop = std::min(row + WordBatch::kTarget, words.size); row < stop; ++row) {
      uint64_t weight;
      if (__builtin_mul_overflow(counts.empty() ? 1 : counts[row], factor, &weight)) {
        count_overflowed();
      }
      if (weight == 0) continue;
      weights[size] = weight;
      batch.begins[size] = words.begin(row);
      batch.own_ends[size++] = words.end(row);
    }
    batch.size = size;
    add_batch(batch, words.begin(words.size), [&](size_t i) { return weights[i]; });
  }
}

std::vector<WordCounts> Counter::drain(size_t partitions) {
  std::vector<WordCounts> tables;
  for (auto& part : drain_all(std::array{this}, {0, partitions, partitions})) {
    tables.push_back(std::move(part.table));
  }
  return tables;
}

std::vector<GroupedCounts> Counter::drain_all(std::span<Counter* const> counters, Partitions into) {
  // The hash is mixed again. Otherwise a partition's words would crowd one part of the next table.
  const auto part_of = [into](const auto& slot) {
    return ((mix(slot.hash(), 0) & UINT32_MAX) * into.total >> 32) - into.first;
  };
  char room[16];
  const auto each_word = [&]<class Slot>(std::span<const Slot> slots, auto visit) {
    for (size_t i = 0; i < slots.size(); ++i) {
      if constexpr (std::is_same_v<Slot, WideSlot>) {
        const WideSlot& coming = slots[std::min(i + kLookAhead, slots.size() - 1)];
        if (!coming.own_length()) __builtin_prefetch(coming.kept());
      } else if (slots[i].key == TinySlot::kStandIn) {
        continue;
      }
      visit(part_of(slots[i]), slots[i]);
    }
  };
  std::vector<Counter> drained;
  for (Counter* counter : counters) drained.push_back(std::exchange(*counter, Counter()));
  std::vector<size_t> rows(into.count), bytes(into.count);
  const auto measure = [&](size_t part, const auto& slot) {
    if (part >= into.count) throw std::invalid_argument("a word of another partition");
    ++rows[part];
    bytes[part] += slot.word(room).size();
  };
  for (Counter& counter : drained) {
    each_word(counter.tiny_.pack(), measure);
    each_word(counter.wide_.pack(), measure);
  }
  std::vector<GroupedCounts> parts;
  std::vector<WordWriter> writers;
  for (size_t part = 0; part < into.count; ++part) {
    parts.push_back({WordCounts(std::exchange(rows[part], 0), bytes[part]), {}});
    writers.emplace_back(parts.back().table);
  }
  const auto write = [&](auto slots) {
    each_word(slots, [&](size_t part, const auto& slot) {
      writers[part].put(slot.word(writers[part].room(room)), 0, slot.count);
      ++rows[part];
    });
  };
  for (size_t owner = 0; owner < drained.size(); ++owner) {
    drained[owner].tiny_.consume(write);
    drained[owner].wide_.consume(write);
    drained[owner] = Counter();
    for (size_t part = 0; part < into.count; ++part) {
      if (const int64_t end = rows[part]; end > parts[part].bounds.back()) {
        parts[part].owners.push_back(owner);
        parts[part].bounds.push_back(end);
      }
    }
  }
  return parts;
}

}  // namespace isotok

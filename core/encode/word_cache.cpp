#include "encode/word_cache.hpp"

#include "in_groups.hpp"

namespace isotok::encode {
namespace {

std::string_view word_at(const WordBatch& batch, size_t row) {
  const auto* const begin = reinterpret_cast<const char*>(batch.begins[row]);
  return std::string_view(begin, batch.ends[row] - batch.begins[row]);
}

}  // namespace

// Each step is a pass of its own over the batch, so that the table's memory can be prefetched, and
// so that no look-up waits for the store of an id. See in_groups.hpp.
void WordCache::append_ids(const WordBatch& batch, const uint8_t* readable_end,
                           const Encode& encode, IdList& ids) {
  make_room(batch.size);
  Value values[WordBatch::kRoom];
  Miss misses[WordBatch::kRoom];
  size_t missed = 0;
  recent_.find(batch, readable_end, values, [&](size_t row) {
    const Key key = Key::of(word_at(batch, row), readable_end);
    misses[missed] = {key, home(key), static_cast<uint32_t>(row)};
    __builtin_prefetch(&slots_[misses[missed++].home]);
  });
  Spilled spilled[WordBatch::kRoom];
  const size_t spills = find_missed(batch, {misses, missed}, encode, values, spilled);
  append({values, batch.size}, {spilled, spills}, ids);
  if (new_ids_.capacity() > kKeptNewIds) new_ids_ = IdList();
}

// Finds the ids of the missed words, and returns how many words spilled theirs. Words that the
// table lacks are encoded in one call, and added to it.
size_t WordCache::find_missed(const WordBatch& batch, std::span<const Miss> misses,
                              const Encode& encode, Value* values, Spilled* spilled) {
  for (const Miss& miss : misses) {
    const Value& value = slots_[miss.home].value;
    __builtin_prefetch(records_.data() + value.record() * value.has_record());
  }
  const Slot* slots[WordBatch::kRoom];
  uint16_t new_misses[WordBatch::kRoom];
  new_words_.clear();
  for (size_t i = 0; i < misses.size(); ++i) {
    const std::string_view word = word_at(batch, misses[i].row);
    slots[i] = &find(misses[i].key, word, misses[i].home);
    if (slots[i]->key.high) continue;
    slots[i] = nullptr;
    new_misses[new_words_.size()] = static_cast<uint16_t>(i);
    new_words_.push_back(word);
  }

  size_t bounds[WordBatch::kRoom + 1], spills = 0;
  bounds[0] = 0;
  new_ids_.clear();
  encode(new_words_, new_ids_, bounds + 1);
  for (size_t i = 0; i < new_words_.size(); ++i) {
    const std::span ids(new_ids_.data() + bounds[i], new_ids_.data() + bounds[i + 1]);
    const Miss& miss = misses[new_misses[i]];
    spilled[spills++] = {ids.data(), ids.size(), miss.row};
    if (new_words_[i].size() > kLongestWord || ids.size() >= Value::kHasRecord) continue;
    Slot& slot = find(miss.key, new_words_[i], miss.home);  // A batch may have a new word twice.
    if (!slot.key.high) remember(slot, miss.key, new_words_[i], ids);
  }

  // The records are read only now, since adding one may move them.
  for (size_t i = 0; i < misses.size(); ++i) {
    if (!slots[i]) continue;
    const Value& value = slots[i]->value;
    if (value.has_record()) {
      spilled[spills++] = {records_.data() + value.record(), value.count(), misses[i].row};
    } else {
      values[misses[i].row] = value;
      recent_.put(*slots[i]);
    }
  }
  return spills;
}

// Writes each value whole, over the unused end of the value before it, and then the spilled ids.
void WordCache::append(std::span<Value> values, std::span<const Spilled> spilled, IdList& ids) {
  using Narrow = uint16_t __attribute__((vector_size(sizeof(Value))));
  using Wide = uint32_t __attribute__((vector_size(2 * sizeof(Value))));
  size_t most = ids.size() + Value::kMostIds * values.size() + 1;
  for (const Spilled& own : spilled) {
    values[own.row].count_and_flag = own.count <= UINT16_MAX ? own.count : 0;
    most += own.count;
  }
  uint32_t* places[WordBatch::kRoom];
  const size_t size = ids.size();
  ids.resize(most);
  const uint32_t* const end = with_widest_vectors([&places, values, start = &ids[size]](auto*) {
    uint32_t* out = start;
    in_groups<8>(0, values.size(), [&]<size_t... i>(size_t first, std::index_sequence<i...>) {
      const size_t counts[] = {values[first + i].count_and_flag...};
      const Wide wide[] = {__builtin_convertvector(
          Narrow(load16(reinterpret_cast<const uint8_t*>(&values[first + i]))), Wide)...};
      ((std::memcpy(places[first + i] = out, &wide[i], sizeof(Wide)), out += counts[i]), ...);
    });
    return out;
  });
  ids.resize(end - ids.data());
  for (const Spilled& own : spilled) {
    if (own.count <= UINT16_MAX) std::copy_n(own.ids, own.count, places[own.row]);
  }
  // A value cannot count the ids of a huge word, so they are inserted. Such words are in order.
  for (size_t i = spilled.size(); i--;) {
    const Spilled& own = spilled[i];
    if (own.count <= UINT16_MAX) continue;
    ids.insert(ids.begin() + (places[own.row] - ids.data()), own.ids, own.ids + own.count);
  }
}

// The word's slot, or the empty one where it belongs.
inline WordCache::Slot& WordCache::find(Key key, std::string_view word, size_t home) const {
  const auto has_bytes = [&](const Value& value) {
    return !std::memcmp(records_.data() + value.record() + value.count(), word.data(), word.size());
  };
  for (size_t at = home;; at = (at + 1) & (slots_.size() - 1)) {
    Slot& slot = slots_[at];
    if (slot.key == key && (word.size() <= Key::kMostBytes || has_bytes(slot.value))) return slot;
    if (!slot.key.high) return slot;
  }
}

void WordCache::remember(Slot& slot, Key key, std::string_view word,
                         std::span<const uint32_t> ids) {
  const bool is_long = word.size() > Key::kMostBytes;
  const auto is_narrow = [](uint32_t id) { return id <= UINT16_MAX; };
  Value value{{}, static_cast<uint16_t>(ids.size())};
  if (!is_long && ids.size() <= Value::kMostIds && std::ranges::all_of(ids, is_narrow)) {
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
  if (has_slots && records_.size() < kMostRecordIds) return;
  const size_t most = times_emptied_ < kEmptiedBeforeLargest ? kMostSlots / 4 : kMostSlots;
  if (has_slots || size == most) {
    ++times_emptied_;
    std::ranges::fill(slots_, Slot{});
    records_.clear();
    words_ = 0;
    return;
  }
  // Untouched pages cost nothing, whereas a list that grows is copied to fresh ones.
  if (size * 4 == most) records_.reserve(kMostRecordIds + kMostRecordIds / 8);
  const auto old = std::exchange(slots_, Pages<Slot>(size * 4));
  slots_.touch();
  for (const Slot& slot : old) {
    if (!slot.key.high) continue;
    size_t at = home(slot.key);
    while (slots_[at].key.high) at = (at + 1) & (slots_.size() - 1);
    slots_[at] = slot;
  }
}

}  // namespace isotok::encode

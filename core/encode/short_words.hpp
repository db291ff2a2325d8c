// The keys of short words, and a small array that holds the ids of recent ones.
#pragma once

#include <span>

#include "count/keys.hpp"
#include "pages.hpp"
#include "scan/scanner.hpp"
#include "vectors.hpp"

namespace isotok::encode {

// A word of up to 15 bytes is its own key, with its length in the highest byte of `high`. The key
// of a longer word is the word's hash and its length. `high` is zero only in an empty slot.
struct alignas(16) WordKey {
  static constexpr size_t kMostBytes = 15;

  // Turns the 16 bytes that start with a word into its key. A longer word gets a key that no slot
  // has. `Lanes` is a number or a vector.
  template <class Lanes>
  [[gnu::always_inline]] static void trim(Lanes& low, Lanes& high, const Lanes& length) {
    const Lanes none{}, beyond = ~none << (8 * length % 64);
    low &= length / 8 == 0 ? ~beyond : ~none;
    high = (length / 8 == 1 ? high & ~beyond : none) | (length / 16 == 0 ? length << 56 : ~none);
  }

  static WordKey of(std::string_view word, const uint8_t* readable_end) {
    if (word.size() > kMostBytes) return {WideSlot::hash_of_long(word), word.size()};
    WordKey key{};
    if (readable_end - reinterpret_cast<const uint8_t*>(word.data()) >= 16) [[likely]] {
      std::memcpy(&key, word.data(), 16);
    } else {
      std::memcpy(&key, word.data(), word.size());
    }
    trim<uint64_t>(key.low, key.high, word.size());
    return key;
  }

  bool operator==(const WordKey&) const = default;

  uint64_t low, high;
};

// A short word's ids, if they are few and each fits in 16 bits. Any other word has a record: its
// ids, and then its bytes if it is long.
struct alignas(16) WordValue {
  static constexpr size_t kMostIds = 7;
  static constexpr uint16_t kHasRecord = 1 << 15;

  size_t count() const { return count_and_flag & (kHasRecord - 1); }
  bool has_record() const { return count_and_flag & kHasRecord; }
  uint32_t record() const { return ids[0] | uint32_t{ids[1]} << 16; }

  uint16_t ids[kMostIds];  // With a record, the first two hold its place.
  uint16_t count_and_flag;
};

struct WordSlot {
  WordKey key;
  WordValue value;
};

// Each word has one place in the array, and takes it from the word that was there.
class RecentWords {
 public:
  void put(const WordSlot& slot) {
    uint64_t offset;
    offset_of(slot.key.low, slot.key.high, offset);
    slots_[offset / sizeof(WordSlot)] = slot;
  }

  // Writes the value of each word that is here, and calls miss(row) for the others, in order.
  // Bytes after a word may be read, up to `readable_end`.
  template <class Miss>
  void find(const WordBatch& batch, const uint8_t* readable_end, WordValue* values,
            Miss miss) const {
    size_t padded = batch.size;
    while (padded && readable_end - batch.begins[padded - 1] < 16) --padded;
    padded -= padded % 4;
    uint64_t missed[WordBatch::kRoom / 64];
    with_widest_vectors([&, padded, values]<class Vector>(Vector*) {
      compare<NumbersLike<Vector>>(batch, padded, values, missed);
    });
    for (size_t start = 0; start < padded; start += 64) {
      for (uint64_t left = missed[start / 64]; left; left &= left - 1) {
        miss(start + std::countr_zero(left));
      }
    }
    for (size_t row = padded; row < batch.size; ++row) miss(row);
  }

 private:
  static constexpr int kBits = 13;

  // The byte at which a key's slot starts. Only 32-bit numbers are multiplied, as vectors allow.
  template <class Lanes>
  [[gnu::always_inline]] static void offset_of(const Lanes& low, const Lanes& high, Lanes& offset) {
    const Lanes sum = low + high + (high >> 13);
    offset = sum + (sum >> 29);
    multiply_low_halves(offset);
    offset = offset >> (32 - kBits - 5) & ((1 << kBits) - 1) * sizeof(WordSlot);
  }
  static void multiply_low_halves(uint64_t& number) { number = uint32_t(number) * 0x9E3779B1; }
  template <class Lanes>
  [[gnu::always_inline]] static void multiply_low_halves(Lanes& numbers) {
    typedef uint32_t Halves __attribute__((vector_size(sizeof(Lanes))));
    numbers = Lanes(Halves(numbers) * 0x9E3779B1);
  }

  // Loads 16 bytes for each lane, as a vector of their first halves and one of their second.
  template <class Lanes, class Address>
  [[gnu::always_inline]] static void load_halves(Lanes& lows, Lanes& highs, Address address) {
    Lanes low, high;
    for (size_t lane = 0; lane < sizeof(Lanes) / 8; ++lane) {
      low[lane] = load_eight(address(lane));
      high[lane] = load_eight(address(lane) + 8);
    }
    lows = low, highs = high;
  }

  // Copies the value at each word's place, and sets the word's bit if another word is there.
  template <class Lanes>
  [[gnu::always_inline]] void compare(const WordBatch& batch, size_t words, WordValue* values,
                                      uint64_t* missed) const {
    constexpr size_t kLanes = sizeof(Lanes) / 8;
    const auto *const begins = batch.begins, *const ends = batch.ends;
    const auto* const slots = reinterpret_cast<const uint8_t*>(slots_.begin());
    Lanes lows[WordBatch::kRoom / kLanes], highs[WordBatch::kRoom / kLanes];
    uint64_t offsets[WordBatch::kRoom];
    for (size_t row = 0; row < words; row += kLanes) {
      Lanes begin, end, low, high, offset;
      std::memcpy(&begin, begins + row, sizeof begin);
      std::memcpy(&end, ends + row, sizeof end);
      load_halves(low, high, [&](size_t lane) { return begins[row + lane]; });
      WordKey::trim<Lanes>(low, high, end - begin);
      offset_of(lows[row / kLanes] = low, highs[row / kLanes] = high, offset);
      std::memcpy(offsets + row, &offset, sizeof offset);
    }
    for (size_t row = 0; row < words;) {
      Lanes bits, masks{};
      for (size_t lane = 0; lane < kLanes; ++lane) bits[lane] = 1 << lane;
      for (const size_t stop = std::min(row + 64, words); row < stop; row += kLanes) {
        const uint8_t* own[kLanes];
        for (size_t lane = 0; lane < kLanes; ++lane) own[lane] = slots + offsets[row + lane];
        Lanes low, high;
        load_halves(low, high, [&](size_t lane) { return own[lane]; });
        masks |= bits & ~Lanes((low == lows[row / kLanes]) & (high == highs[row / kLanes]));
        bits <<= kLanes;
        for (size_t lane = 0; lane < kLanes; ++lane) {
          std::memcpy(values + row + lane, own[lane] + sizeof(WordKey), sizeof(WordValue));
        }
      }
      *missed = 0;
      for (size_t lane = 0; lane < kLanes; ++lane) *missed |= masks[lane];
      ++missed;
    }
  }

  Pages<WordSlot> slots_{size_t{1} << kBits};
};

}  // namespace isotok::encode

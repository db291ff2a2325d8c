// Byte-level BPE for many words at once, which makes one merge in each of them per round.
//
// Within a word, each merge waits for a look-up in a table that outgrows the processor's cache.
// Words do not wait for each other. So each step below is a loop over all of them, with next to no
// branches, and their look-ups overlap.
#include <algorithm>
#include <bit>
#include <cstring>

#include "encode/bpe.hpp"

namespace isotok::encode {
namespace {

constexpr uint32_t kLanes = 16;
constexpr int32_t kNoMerge = INT32_MAX;
using Keys = int32_t __attribute__((vector_size(16)));

// A key is a merge's rank times kLanes, plus its lane. Returns the least of the first `size` keys.
int32_t least_key(const int32_t* ranks, uint32_t size) {
  static constexpr auto kLaneBits = [] {
    std::array<std::array<int32_t, kLanes>, kLanes + 1> bits{};
    for (uint32_t size = 0; size <= kLanes; ++size) {
      for (uint32_t lane = 0; lane < kLanes; ++lane) {
        bits[size][lane] = lane < size ? lane : kNoMerge;
      }
    }
    return bits;
  }();
  const auto keys_at = [&](size_t lane) {
    Keys keys, bits;
    std::memcpy(&keys, ranks + lane, sizeof keys);
    std::memcpy(&bits, &kLaneBits[size][lane], sizeof bits);
    return keys | bits;
  };
  const auto lesser = [](Keys one, Keys other) { return one < other ? one : other; };
  const Keys least = lesser(lesser(keys_at(0), keys_at(4)), lesser(keys_at(8), keys_at(12)));
  return std::min(std::min(least[0], least[1]), std::min(least[2], least[3]));
}

}  // namespace

// The words' bytes lie end to end. A token stays in the place of its first byte.
class Bpe::Lockstep {
 public:
  static constexpr size_t kRoom = 2048;

  explicit Lockstep(const Bpe& model) : model_(model) {}

  size_t size() const { return size_; }

  // Adds a word as stretches, cut between any two bytes that no merge joins.
  void add(std::string_view word) {
    const Bytes& bytes = *model_.bytes_;
    const auto* const text = reinterpret_cast<const uint8_t*>(word.data());
    uint32_t begin = size_, at = size_, count = stretch_count_;
    const auto close = [&](bool is_end) {
      const uint32_t size = ++at - begin;
      stretches_[count] = {static_cast<uint16_t>(begin), static_cast<uint16_t>(size), 0xFFFF, 0};
      count += is_end & (size > 1);
      begin += size & -uint32_t{is_end};
    };
    for (size_t i = 0; i + 1 < word.size(); ++i) {
      const size_t pair = text[i] << 8 | text[i + 1];
      ids_[at] = bytes.ids[text[i]];
      offer(at, bytes.merges[pair]);
      close(!bytes.seams[pair]);
    }
    ids_[at] = bytes.ids[text[word.size() - 1]];
    offer(at, {});
    close(true);
    size_ = at;
    stretch_count_ = count;
  }

  // Adds a word that is one token.
  void add(uint32_t id) {
    offer(size_, {});
    ids_[size_++] = id;
  }

  void merge() {
    std::fill_n(ranks_ + size_, kLanes, kNoMerge);
    size_t count = 0;
    for (const Stretch stretch : std::span(stretches_, stretch_count_)) {
      if (stretch.size > kLanes) {
        merge_alone(stretch);
        continue;
      }
      // Stretches of two bytes need no rounds. They abound in scripts that a vocabulary lacks.
      const uint32_t result = results_[stretch.begin];
      const uint32_t is_one = -uint32_t{stretch.size == 2} & -uint32_t{result != kNoToken};
      ids_[stretch.begin] ^= (ids_[stretch.begin] ^ result) & is_one;
      ids_[stretch.begin + 1] |= is_one;
      stretches_[count] = stretch;
      count += stretch.size > 2;
    }
    while ((count = choose_merges(count))) look_up(make_merges(count));
  }

  // Writes the ids that are left in the places [begin, end), and returns where they stop.
  uint32_t* copy_ids(size_t begin, size_t end, uint32_t* out) const {
    for (const uint32_t id : std::span(ids_ + begin, ids_ + end)) {
      *out = id;
      out += id != kNoToken;
    }
    return out;
  }

 private:
  struct Stretch {
    uint16_t begin, size;
    uint16_t present;  // A bit for each lane, which is cleared when its token is merged away.
    uint16_t lane;     // Where the next merge is.
  };
  struct NewPair {
    Pair pair;
    uint32_t place;
  };

  void offer(size_t place, Merge merge) {
    ranks_[place] = (merge.rank * kLanes | -uint32_t{merge.rank == kNoToken}) & kNoMerge;
    results_[place] = merge.result;
  }

  // Drops the stretches that have no merge left, and returns how many remain.
  size_t choose_merges(size_t count) {
    size_t kept = 0;
    for (Stretch stretch : std::span(stretches_, count)) {
      const int32_t key = least_key(ranks_ + stretch.begin, stretch.size);
      stretch.lane = key & (kLanes - 1);
      stretches_[kept] = stretch;
      kept += key != kNoMerge;
    }
    return kept;
  }

  // Makes the chosen merges. Returns the number of new pairs that may have a merge in turn.
  size_t make_merges(size_t count) {
    size_t pairs = 0;
    for (Stretch& stretch : std::span(stretches_, count)) {
      const uint32_t begin = stretch.begin, left = stretch.lane;
      uint32_t after = stretch.present & ~1u << left;
      const uint32_t right = std::countr_zero(after);
      after &= after - 1;
      stretch.present ^= 1 << right;
      ids_[begin + left] = results_[begin + left];
      ids_[begin + right] = kNoToken;
      const auto note = [&](uint32_t first, uint32_t second, bool exists) {
        const Pair pair{ids_[begin + first], ids_[begin + (second & -uint32_t{exists})]};
        ranks_[begin + first] = kNoMerge;
        new_pairs_[pairs] = {pair, begin + first};
        pairs += exists & model_.may_merge(pair);
      };
      const uint32_t next = std::countr_zero(after | 1 << kLanes);
      ranks_[begin + right] = kNoMerge;
      note(std::bit_width((stretch.present & ((1u << left) - 1)) | 1) - 1, left, left > 0);
      note(left, next, next < stretch.size);
    }
    return pairs;
  }

  void look_up(size_t count) {
    const std::span pairs(new_pairs_, count);
    for (const NewPair& one : pairs) model_.merges_.prefetch(one.pair);
    for (const auto& [pair, place] : pairs) {
      if (const Rule* rule = model_.merges_.find(pair)) offer(place, {rule->rank, rule->result});
    }
  }

  void merge_alone(Stretch stretch) {
    const std::span ids(ids_ + stretch.begin, stretch.size);
    tokens_.clear();
    for (const uint32_t id : ids) tokens_.push_back({id, 0, 0});
    model_.merge(tokens_);
    std::ranges::fill(ids, kNoToken);
    std::ranges::transform(tokens_, ids.begin(), &Token::id);
  }

  const Bpe& model_;
  uint32_t size_ = 0, stretch_count_ = 0;
  uint32_t ids_[kRoom];
  // The merge of each token with the next: its rank times kLanes, and its result.
  int32_t ranks_[kRoom + kLanes];
  uint32_t results_[kRoom];
  // A stretch has two bytes or more. Both lists are written one entry beyond their end.
  Stretch stretches_[kRoom / 2 + 1];
  NewPair new_pairs_[kRoom + 1];
  Tokens tokens_;
};

size_t Bpe::encode_together(Words words, IdList& ids, size_t* ends) const {
  Lockstep lockstep(*this);
  size_t count = 0;
  for (const std::string_view word : words) {
    if (lockstep.size() + word.size() > Lockstep::kRoom) break;
    const uint32_t id = options_.whole_words ? find_bytes(word) : kNoToken;
    id == kNoToken ? lockstep.add(word) : lockstep.add(id);
    ends[count++] = lockstep.size();
  }
  lockstep.merge();
  size_t size = ids.size(), begin = 0;
  ids.resize(size + lockstep.size());
  for (size_t& end : std::span(ends, count)) {
    size = lockstep.copy_ids(begin, end, ids.data() + size) - ids.data();
    begin = std::exchange(end, size);
  }
  ids.resize(size);
  return count;
}

}  // namespace isotok::encode

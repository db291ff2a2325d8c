#include "merge/recounting.hpp"

#include <numeric>

#include "merge/candidates.hpp"
#include "merge/neighbours.hpp"

namespace isotok {
namespace {

class RecountingMerger final : public Merger {
 public:
  RecountingMerger(Symbols<uint32_t> words, const TieOrder& order)
      : order_(order), symbols_(std::move(words)), neighbours_(symbols_.separator + 1) {
    if (symbols_.size > kMostToRecount) throw std::length_error("too many symbols to recount");
    total_ = symbols_.total;
  }

  void index(uint64_t floor) override {
    floor_ = std::max<uint64_t>(floor, 1);
    waiting_.assign(band_of(UINT64_MAX) + 1, {});
    sorted_ = heap_ = {};
    popped_.reset();
    positions_ = {};
    if (std::exchange(merged_, false)) symbols_.compact();
    // A merge removes a token for each two positions that it adds. Unused pages cost no memory.
    positions_ = Pages<uint32_t>(3 * size_t{symbols_.size});
    used_ = 0;
    list_all_pairs();
  }

  std::optional<Candidate> pop() override {
    popped_.reset();
    while (!sorted_.empty() || !heap_.empty() || !waiting_.empty()) {
      if (sorted_.empty() && heap_.empty()) {
        open_next_band();
        continue;
      }
      Listed best = take_first();
      const uint64_t bound = best.count;
      recount(best);
      if (best.count == bound) return popped_.emplace(best);
      file(best);
    }
    return std::nullopt;
  }

  std::optional<Pair> coming(size_t pops) const override {
    return pops < sorted_.size() ? std::optional(sorted_.rbegin()[pops].pair) : std::nullopt;
  }

  void put_back() override { file(std::exchange(popped_, std::nullopt).value()); }

  void merge(Pair pair, uint32_t token) override {
    if (token >= symbols_.separator || token >= order_.size()) {
      throw std::out_of_range("no such token");
    }
    if (!popped_ || popped_->pair != pair) throw std::invalid_argument("not the last pair popped");
    const std::span<const uint32_t> replaced = replace(*popped_, token);
    popped_.reset();
    list_pairs<kLeft>(token, replaced);
    list_pairs<kRight>(token, replaced);
  }

 private:
  static constexpr size_t kPairsAhead = 6, kPositionsAhead = 16;

  // A pair with the range of `positions_` that has its positions. They ascend, and may be stale.
  struct Listed : Candidate {
    uint32_t first, size;
  };

  // A pair of the top band, with the start of its left token's key, which settles most ties.
  struct Ranked : Listed {
    uint64_t start;
  };

  struct RankedWorse {
    bool operator()(const Ranked& a, const Ranked& b) const {
      if (a.count != b.count) return a.count < b.count;
      return a.start != b.start ? a.start > b.start : Worse{order}(a, b);
    }
    const TieOrder& order;
  };

  std::span<uint32_t> positions_of(const Listed& listed) const {
    return {positions_.begin() + listed.first, listed.size};
  }

  // Sorts the positions by their token, and then lists the pairs that each token starts.
  void list_all_pairs() {
    const uint32_t* const slots = symbols_.slots.begin();
    const uint32_t separator = symbols_.separator;
    const auto token_at = [&](uint32_t at) {
      return slots[at + 1] == separator ? separator : slots[at];
    };
    std::vector<uint32_t> next(separator + 1);
    for (uint32_t at = 1; at + 1 < symbols_.size; ++at) ++next[token_at(at)];
    std::exclusive_scan(next.begin(), next.end(), next.begin(), uint32_t{0});
    // They lie in the last third of `positions_`, which only later merges can reach.
    uint32_t* const by_token = positions_.end() - symbols_.size;
    for (uint32_t at = 1; at + 1 < symbols_.size; ++at) {
      const uint32_t token = token_at(at);
      by_token[next[token]] = at;
      next[token] += token != separator;
    }
    for (uint32_t token = 0, first = 0; token < separator; first = next[token++]) {
      if (token % 1024 == 0) StopFlag::check();
      list_pairs<kRight>(token, {by_token + first, next[token] - first});
    }
    positions_.release(by_token, positions_.end());
  }

  // Lists the pairs that a token at these positions forms with its neighbours on one side.
  template <Side kSide>
  void list_pairs(uint32_t token, std::span<const uint32_t> positions) {
    const uint32_t separator = symbols_.separator;
    const uint32_t* const beside =
        symbols_.slots.begin() + (kSide == kLeft ? -1 : ptrdiff_t{symbols_.lengths[token]});
    if (found_.size() < positions.size()) found_.resize(positions.size());
    Weights::Run run{};
    for (size_t i = 0; i < positions.size(); ++i) {
      __builtin_prefetch(beside + positions[std::min(i + kPositionsAhead, positions.size() - 1)]);
      if (positions[i] >= run.end) run = symbols_.weights.run_at(positions[i]);
      neighbours_.add(found_[i] = beside[positions[i]], run.weight);
    }
    const size_t used_before = used_;
    for (const uint32_t neighbour : neighbours_.seen()) {
      const uint64_t count = neighbours_[neighbour].count;
      const uint32_t size = neighbours_[neighbour].positions;
      // A doubled token is listed from its right side.
      if (count < floor_ || neighbour == separator || (kSide == kLeft && neighbour == token)) {
        neighbours_.route(neighbour, nullptr);
        continue;
      }
      file({{count, on(kSide, neighbour, token)}, used_, size});
      neighbours_.route(neighbour, positions_.begin() + std::exchange(used_, used_ + size));
    }
    for (size_t i = 0; i < positions.size() && used_ != used_before; ++i) {
      const uint32_t back = kSide == kLeft ? symbols_.lengths[found_[i]] : 0;
      *neighbours_.next_place(found_[i]) = positions[i] - back;
    }
    neighbours_.clear();
  }

  // Drops a pair's stale positions, and makes its count exact.
  void recount(Listed& listed) {
    const uint32_t* const lefts = symbols_.slots.begin();
    const uint32_t* const rights = lefts + symbols_.lengths[listed.pair.left];
    const std::span<uint32_t> positions = positions_of(listed);
    const auto [left, right] = listed.pair;
    uint32_t kept = 0;
    for (size_t i = 0; i < positions.size(); ++i) {
      __builtin_prefetch(lefts + positions[std::min(i + kPositionsAhead, positions.size() - 1)]);
      const uint32_t at = positions[kept] = positions[i];
      kept += (lefts[at] == left) & (rights[at] == right);
    }
    if (kept == listed.size) return;
    listed.size = kept;
    listed.count = count_of(positions.first(kept));
  }

  uint64_t count_of(std::span<const uint32_t> positions) const {
    uint64_t count = 0;
    Weights::Run run{};
    for (const uint32_t at : positions) {
      if (at >= run.end) run = symbols_.weights.run_at(at);
      count += run.weight;
    }
    return count;
  }

  // Writes the token over a pair that has just been recounted, and returns where it now stands.
  std::span<const uint32_t> replace(const Listed& listed, uint32_t token) {
    const uint32_t middle = symbols_.lengths[listed.pair.left];
    const uint32_t length = symbols_.lengths[token] = middle + symbols_.lengths[listed.pair.right];
    const std::span<uint32_t> positions = positions_of(listed);
    size_t kept = 0;
    for (const uint32_t at : positions) {
      uint32_t* const first = &symbols_.slots[at];
      if (*first == token) continue;  // The pair is doubled, and this overlapped the last one.
      first[0] = first[middle] = first[length - 1] = token;
      positions[kept++] = at;
    }
    total_ -= kept == listed.size ? listed.count : count_of(positions.first(kept));
    merged_ = true;
    return positions.first(kept);
  }

  void file(const Listed& listed) {
    if (listed.count < floor_) return;
    if (const size_t band = band_of(listed.count); band < waiting_.size()) {
      return waiting_[band].push_back(listed);
    }
    heap_.push_back({listed, order_.start(listed.pair.left)});
    std::push_heap(heap_.begin(), heap_.end(), RankedWorse{order_});
  }

  // Removes the pair with the best bound.
  Listed take_first() {
    const RankedWorse worse{order_};
    const bool is_in_heap = sorted_.empty() || (!heap_.empty() && worse(sorted_.back(), heap_[0]));
    if (is_in_heap) {
      std::pop_heap(heap_.begin(), heap_.end(), worse);
    } else if (sorted_.size() > 2 * kPairsAhead) {
      prefetch(sorted_.rbegin()[kPairsAhead], sorted_.rbegin()[2 * kPairsAhead]);
    }
    std::vector<Ranked>& from = is_in_heap ? heap_ : sorted_;
    const Listed first = from.back();
    from.pop_back();
    return first;
  }

  void open_next_band() {
    std::vector<Listed> band = std::move(waiting_.back());
    waiting_.pop_back();
    for (size_t i = 0; i < band.size(); ++i) {
      if (i + 2 * kPairsAhead < band.size()) {
        prefetch(band[i + kPairsAhead], band[i + 2 * kPairsAhead]);
      }
      Listed& listed = band[i];
      recount(listed);
      if (listed.count >= floor_ && band_of(listed.count) == waiting_.size()) {
        sorted_.push_back({listed, order_.start(listed.pair.left)});
      } else {
        file(listed);
      }
    }
    std::sort(sorted_.begin(), sorted_.end(), RankedWorse{order_});
  }

  // Fetches the symbols of a pair that is recounted soon, and the list of a later pair.
  [[gnu::always_inline]] void prefetch(const Listed& soon, const Listed& later) const {
    for (size_t i = 0; i < std::min<size_t>(soon.size, kPositionsAhead); ++i) {
      __builtin_prefetch(&symbols_.slots[positions_[soon.first + i]]);
    }
    __builtin_prefetch(&positions_[later.first]);
    __builtin_prefetch(&symbols_.lengths[later.pair.left]);
  }

  const TieOrder& order_;
  Symbols<uint32_t> symbols_;
  bool merged_ = false;
  uint64_t floor_ = 1;
  Pages<uint32_t> positions_;
  uint32_t used_ = 0;
  Neighbours neighbours_;
  std::vector<uint32_t> found_;  // the neighbour of each position, while pairs are being listed

  // The top band is sorted when it is opened. Pairs that enter it later go to the heap.
  std::vector<std::vector<Listed>> waiting_;
  std::vector<Ranked> sorted_, heap_;
  std::optional<Listed> popped_;
};

}  // namespace

std::unique_ptr<Merger> make_recounting_merger(Symbols<uint32_t> words, const TieOrder& order) {
  return std::make_unique<RecountingMerger>(std::move(words), order);
}

}  // namespace isotok

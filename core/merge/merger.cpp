#include "merge/merger.hpp"

#include "merge/candidates.hpp"
#include "merge/neighbours.hpp"
#include "merge/overlaps.hpp"
#include "merge/reusing.hpp"
#include "merge/shard_tokens.hpp"

namespace isotok {
namespace {

constexpr size_t kMostInARound = 512;
constexpr uint64_t kSmallRound = 1 << 20;
constexpr size_t kMostAhead = 512, kFreeIdsPerPairAhead = 8, kMostMisses = 32;

// A pair that counts more than every pair that overlaps it keeps all its occurrences until its turn
// comes. So a round may merge such a pair early. The pair then stays among the candidates, and
// choosing it costs nothing. If the caller passes it over, all early merges are taken back.
class RoundMerger final : public Merger {
 public:
  RoundMerger(Exchange exchange, const Setup& setup)
      : Merger(std::move(exchange)),
        setup_(setup),
        shard_tokens_(setup.accepts ? std::make_unique<ShardTokens>(setup.order, setup.capacity)
                                    : nullptr),
        candidates_(order()),
        sides_{Neighbours(setup.capacity + 1), Neighbours(setup.capacity + 1)} {}

  void index(uint64_t floor) override {
    flush();
    take_back_early_merges();
    floor_ = std::max<uint64_t>(floor, 1);
    candidates_.clear();
    pairs_ = {};
    if (setup_.batches) overlaps_.emplace(setup_.capacity);
    verdicts_ = {};
    free_lists_ = {};
    dropped_ = {};
    lists_ = 0;

    const Message nominated = survey();
    const std::span<Reader> reports = ask(nominated);
    Reader pairs(std::span(nominated.words).subspan(1));
    for (uint32_t list = 0; !pairs.done(); ++list) {
      const Pair pair = pairs.pair();
      uint64_t count = 0;
      for (Reader& report : reports) count += report.number();
      count >= floor_ ? add({pair, count, list}) : dropped_.push_back(list);
      lists_ = list + 1;
    }
  }

  uint64_t keep_best(size_t pairs) override {
    flush();
    std::vector<Candidate> all;
    // A pair that was merged early must stay until its turn.
    uint64_t highest_floor = UINT64_MAX;
    pairs_.for_each([&](const PairCount& entry) {
      all.push_back({entry.count, entry.pair});
      if (entry.early) highest_floor = std::min(highest_floor, entry.count);
    });
    if (all.size() <= pairs) return floor_;
    std::ranges::nth_element(all, all.begin() + pairs, std::greater(), &Candidate::count);
    floor_ = std::min(all[pairs].count, highest_floor);
    for (const Candidate& candidate : std::span(all).subspan(pairs)) lower(candidate.pair, 0);
    return floor_;
  }

  std::optional<Candidate> pop() override {
    if (is_early_popped_) retreat();
    const PairCount* best = candidates_.pop(pairs_);
    if (!waiting_.empty() && (!best || best->count <= in_doubt_)) {
      if (best) candidates_.push({best->count, best->pair});
      fill_and_send_round();
      best = candidates_.pop(pairs_);
    }
    if (!best) return std::nullopt;
    popped_ = {best->count, best->pair};
    is_early_popped_ = best->early;
    return Candidate{best->count,
                     shard_tokens_ ? shard_tokens_->indices_of(best->pair) : best->pair};
  }

  void put_back() override {
    candidates_.push(popped_);
    is_early_popped_ = false;
  }

  void merge(Pair indices, uint32_t index) override {
    if (index >= setup_.capacity || index >= setup_.order.size()) {
      throw std::out_of_range("no such token");
    }
    const Pair pair = shard_tokens_ ? shard_tokens_->ids_of(indices) : indices;
    if (std::exchange(is_early_popped_, false)) return choose_early(pair, index);
    if (shard_tokens_ && !shard_tokens_->free_ids()) retreat();
    if (is_affected(pair)) send_round();
    PairCount* const entry = pairs_.find(pair);
    if (!entry) return;
    const uint32_t token = shard_tokens_ ? shard_tokens_->make(pair) : index;
    if (shard_tokens_) shard_tokens_->choose(token, index);
    if (overlaps_) in_doubt_ = std::max(in_doubt_, overlaps_->highest(pair, pairs_));
    waiting_.push_back({*entry, token});
    total_ -= entry->count;
    waiting_count_ += entry->count;
    pairs_.erase(entry);
    // Occurrences of a doubled pair overlap each other, so only the shards can tell the new total.
    if (!overlaps_ || pair.left == pair.right || is_full()) fill_and_send_round();
  }

  void flush() override {
    if (!waiting_.empty()) send_round();
  }

 private:
  struct Merge : PairCount {
    uint32_t token;

    bool affects(Pair other) const {
      return other.right == pair.left || other.left == pair.right || other.left == token ||
             other.right == token;
    }
  };

  const TieOrder& order() const { return shard_tokens_ ? shard_tokens_->order() : setup_.order; }

  bool is_affected(Pair pair) const {
    return std::ranges::any_of(waiting_, [&](const Merge& merge) { return merge.affects(pair); });
  }

  // Adds to the round those of the next candidates that are sure to keep their occurrences.
  void merge_early() {
    // Near the end, a pair that is far ahead might hold the id that an earlier one needs.
    const size_t most = std::min(ahead_, shard_tokens_->free_ids() / kFreeIdsPerPairAhead);
    std::vector<Candidate> seen;
    // The search ends where few pairs lead their neighbours, as among rare pairs, which often tie.
    for (size_t misses = 0; misses < kMostMisses && seen.size() < most && !is_full();) {
      PairCount* const next = candidates_.pop(pairs_);
      if (!next) break;
      const Pair pair = next->pair;
      seen.push_back({next->count, pair});
      if (next->early || overlaps_->highest(pair, pairs_) >= next->count || is_affected(pair) ||
          !setup_.accepts(std::string(order().key(pair.left)).append(order().key(pair.right)))) {
        misses += !next->early;
        continue;
      }
      misses = 0;
      next->early = shard_tokens_->make(pair);
      waiting_.push_back({*next, next->early});
      waiting_count_ += next->count;
    }
    for (const Candidate& candidate : seen) candidates_.push(candidate);
  }

  void choose_early(Pair pair, uint32_t index) {
    if (pair != popped_.pair) throw std::invalid_argument("not the last pair popped");
    PairCount* const entry = pairs_.find(pair);
    shard_tokens_->choose(entry->early, index);
    total_ -= entry->count;
    pairs_.erase(entry);
  }

  // Starts again with only the merges that were chosen, and from now on looks half as far ahead.
  void retreat() {
    ahead_ /= 2;
    index(floor_);
  }

  void take_back_early_merges() {
    is_early_popped_ = false;
    Message request{{kSplit}};
    pairs_.for_each([&](const PairCount& entry) {
      if (!entry.early) return;
      request.put(entry.pair);
      request.put(entry.early);
      shard_tokens_->unmake(entry.early);
    });
    if (request.words.size() > 1) ask(request);
  }

  // Whether the round must be sent now. Its size is bounded, since the shards hold all its
  // positions and their neighbours at once.
  bool is_full() const {
    return waiting_.size() == kMostInARound || waiting_count_ > std::max(total_ / 64, kSmallRound);
  }

  // Builds the request to index every pair that may reach the floor. Such a pair has at least the
  // floor divided by the number of shards in one of the shards.
  Message survey() {
    Message request, nominated;
    request.put(kSurvey);
    request.put(order().size());
    request.put((floor_ - 1) / shards() + 1);
    nominated.put(kIndex);
    PairCounts seen;
    for (Reader& report : ask(request)) {
      while (!report.done()) {
        const Pair pair = report.pair();
        if (shards() == 1 || seen.find_or_add(pair).count++ == 0) nominated.put(pair);
      }
    }
    return nominated;
  }

  void add(const PairCount& entry) {
    pairs_.find_or_add(entry.pair) = entry;
    candidates_.push({entry.count, entry.pair});
    if (overlaps_) overlaps_->add(entry.pair, entry.count);
  }

  void fill_and_send_round() {
    if (shard_tokens_) merge_early();
    send_round();
  }

  // Has the shards apply the waiting merges, and brings the counts up to date.
  void send_round() {
    const std::span<Reader> reports = ask(round_request());
    verdicts_.words.clear();
    for (const Merge& merge : waiting_) {
      total_ += merge.count;
      for (Reader& report : reports) gather(report);
      for (const Side side : {kLeft, kRight}) prefetch(merge, side);
      for (const Side side : {kLeft, kRight}) settle(merge, side);
      for (Neighbours& side : sides_) side.clear();
      verdicts_.put(dropped_.size());
      for (const uint32_t list : dropped_) verdicts_.put(list);
      free_lists_.insert(free_lists_.end(), dropped_.begin(), dropped_.end());
      free_lists_.push_back(merge.list);
      dropped_.clear();
    }
    waiting_.clear();
    in_doubt_ = waiting_count_ = 0;
  }

  const Message& round_request() {
    request_.words.clear();
    request_.put(kMerge);
    request_.put(waiting_.size());
    for (const Merge& merge : waiting_) {
      request_.put(merge.pair);
      request_.put(merge.token);
      request_.put(merge.list);
    }
    request_.words.insert(request_.words.end(), verdicts_.words.begin(), verdicts_.words.end());
    return request_;
  }

  void gather(Reader& report) {
    total_ -= report.number();
    for (Neighbours& side : sides_) {
      for (size_t left = report.number(); left; --left) {
        const uint64_t neighbour = report.number(), count = report.number();
        if (neighbour < setup_.capacity) side.add(neighbour, count);  // Not a word's end.
      }
    }
  }

  [[gnu::always_inline]] void prefetch(const Merge& merge, Side side) const {
    for (const uint32_t neighbour : sides_[side].seen()) {
      pairs_.prefetch(on(side, neighbour, side == kLeft ? merge.pair.left : merge.pair.right));
      if (sides_[side][neighbour].count >= floor_)
        pairs_.prefetch(on(side, neighbour, merge.token));
    }
  }

  // Moves each neighbour's count from the old pair to the new, and notes which new pairs to keep.
  void settle(const Merge& merge, Side side) {
    const uint32_t old = side == kLeft ? merge.pair.left : merge.pair.right;
    const size_t kept = verdicts_.put_length();
    for (const uint32_t neighbour : sides_[side].seen()) {
      uint64_t count = sides_[side][neighbour].count;
      lower(on(side, neighbour, old), count);
      // In "abab", the first new token had "a" to its right only until the second was made.
      // If "ba" is below the floor, only some shards may have reported it. See ListedPairs.
      if (side == kRight && neighbour == merge.pair.left) {
        count -= std::min(count, sides_[kLeft][merge.token].count);
      }
      if (count < floor_) continue;
      const uint32_t list = new_list();
      add({on(side, neighbour, merge.token), count, list});
      verdicts_.put(neighbour);
      verdicts_.put(list);
      ++verdicts_.words[kept];
    }
  }

  void lower(Pair pair, uint64_t by) {
    PairCount* const entry = pairs_.find(pair);
    if (!entry || (entry->count -= by) >= floor_) return;
    dropped_.push_back(entry->list);
    pairs_.erase(entry);
  }

  uint32_t new_list() {
    if (free_lists_.empty()) return lists_++;
    const uint32_t list = free_lists_.back();
    free_lists_.pop_back();
    return list;
  }

  Setup setup_;
  std::unique_ptr<ShardTokens> shard_tokens_;  // With none, a token's index is its shard id.
  size_t ahead_ = kMostAhead;
  uint64_t floor_ = 1;
  PairCounts pairs_;
  Candidates candidates_;
  Candidate popped_{};
  bool is_early_popped_ = false;  // whether `popped_` was merged early, and awaits its choice

  std::vector<Merge> waiting_;
  uint64_t waiting_count_ = 0;
  std::optional<Overlaps> overlaps_;
  uint64_t in_doubt_ = 0;  // the highest count that the waiting merges may change or give

  Sides sides_;
  Message request_;
  Message verdicts_;  // which new pairs of the last round to keep; sent with the next round
  std::vector<uint32_t> dropped_, free_lists_;
  uint32_t lists_ = 0;
};

}  // namespace

Merger::Merger(Exchange exchange) : exchange_(std::move(exchange)) {
  for (Reader& report : ask({{kTotal}})) {
    // Every later sum is at most this one, so no other needs checking.
    if (__builtin_add_overflow(total_, report.number(), &total_)) {
      throw std::overflow_error("the counts sum past 2^64");
    }
  }
}

std::span<Reader> Merger::ask(const Message& request) {
  exchange_(request, reports_);
  readers_.clear();
  for (const Message& report : reports_) {
    for (Reader threads(report.words); !threads.done();) readers_.push_back(threads.message());
  }
  return readers_;
}

std::unique_ptr<Merger> Merger::make(Exchange exchange, const Setup& setup) {
  if (setup.reuses_tokens) return std::make_unique<ReusingMerger>(std::move(exchange), setup.order);
  return std::make_unique<RoundMerger>(std::move(exchange), setup);
}

}  // namespace isotok

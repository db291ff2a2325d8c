// The bookkeeping of BPE. Which pairs to merge, and what to call the result, is up to the caller.
#pragma once

#include <memory>
#include <optional>

#include "merge/message.hpp"
#include "merge/tie_order.hpp"
#include "pair_map.hpp"

namespace isotok {

struct Candidate {
  uint64_t count;
  Pair pair;
};

// Orders pairs by count, and pairs of equal count by their left and then their right token.
struct Worse {
  bool operator()(const Candidate& a, const Candidate& b) const {
    if (a.count != b.count) return a.count < b.count;
    if (a.pair.left != b.pair.left) return order.before(b.pair.left, a.pair.left);
    return order.before(b.pair.right, a.pair.right);
  }
  const TieOrder& order;
};

// Holds the counts of pairs, summed over the table shards that hold the words. The floor is the
// least count that a pair needs to be indexed. A pair gains occurrences only in the merge that
// makes its newer token, so a pair below the floor can never rise above it. A new merger knows no
// pairs until `index` is called.
class Merger {
 public:
  struct Setup {
    const TieOrder& order;  // must outlive the merger, and hold every token in use
    uint32_t capacity;      // the same as in the shards' setup
    // Whether merges are held back and sent to the shards together, for as long as that cannot
    // change the next pair. Batching saves round trips, and costs some memory.
    bool batches;
    bool reuses_tokens = false;  // the same as in the shards' setup
    // If given, a batch also takes pairs before their turn, which saves most round trips. This
    // predicts from a token's key whether the caller will merge its pair. A wrong "yes" costs an
    // index. The caller must merge only pairs that it has just popped, into the next new token, and
    // `order` must describe that token by `set_joined`.
    std::function<bool(std::string_view)> accepts = nullptr;
  };

  static std::unique_ptr<Merger> make(Exchange exchange, const Setup& setup);
  virtual ~Merger() = default;

  // Finds all pairs that reach the floor afresh, including the pairs already popped.
  virtual void index(uint64_t floor) = 0;
  // Raises the floor as far as it can while about `pairs` pairs stay indexed, and returns the
  // floor. A merger that gains nothing from that returns 0. No popped pair may await its merge.
  virtual uint64_t keep_best(size_t /*pairs*/) { return 0; }
  // The best pair not yet popped: by count, then by the order of its left and right tokens.
  virtual std::optional<Candidate> pop() = 0;
  // A guess at a pair that is popped about this many pops later, so that it can be prefetched.
  virtual std::optional<Pair> coming(size_t /*pops*/) const { return std::nullopt; }
  // Undoes the last pop, which gave a pair. No merge may have come between.
  virtual void put_back() = 0;
  // Replaces an indexed pair, left to right, by a token that has not been used yet.
  virtual void merge(Pair pair, uint32_t token) = 0;
  // Has the shards apply the merges that were held back.
  virtual void flush() {}
  // The number of tokens in all words, weighted by each word's count.
  uint64_t total() const { return total_; }

 protected:
  Merger() = default;  // for a merger that has no shards
  explicit Merger(Exchange exchange);
  // Sends a request. Returns a report from each thread of each shard, valid until the next request.
  std::span<Reader> ask(const Message& request);
  size_t shards() const { return reports_.size(); }

  uint64_t total_ = 0;

 private:
  Exchange exchange_;
  std::vector<Message> reports_;
  std::vector<Reader> readers_;
};

}  // namespace isotok

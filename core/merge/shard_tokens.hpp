// The ids by which table shards know tokens, when some merges are applied before their turn.
#pragma once

#include <stdexcept>
#include <vector>

#include "merge/tie_order.hpp"
#include "pair_map.hpp"

namespace isotok {

// A token gets its shard id when its merge is applied, and its index when the caller chooses that
// merge. The tokens that exist at the start have their index as their shard id.
class ShardTokens {
 public:
  ShardTokens(const TieOrder& order, uint32_t capacity) {
    for (uint32_t index = 0; index < order.size(); ++index) {
      order_.add(order.key(index), order.tag(index));
      ids_.push_back(index);
    }
    indices_ = ids_;
    indices_.resize(capacity);
    for (uint32_t id = capacity; id > order.size();) free_.push_back(--id);
  }

  // The order of ties, by shard id.
  const TieOrder& order() const { return order_; }
  size_t free_ids() const { return free_.size(); }

  // Takes a shard id for the token that a pair of shard ids makes.
  uint32_t make(Pair pair) {
    if (free_.empty()) throw std::out_of_range("no such token");
    const uint32_t id = free_.back();
    free_.pop_back();
    order_.set_joined(id, pair.left, pair.right);
    return id;
  }
  // Returns the shard id of a token that was never chosen.
  void unmake(uint32_t id) { free_.push_back(id); }
  void choose(uint32_t id, uint32_t index) {
    if (index != ids_.size()) throw std::invalid_argument("tokens are chosen in order");
    ids_.push_back(id);
    indices_[id] = index;
  }

  Pair ids_of(Pair indices) const { return {ids_.at(indices.left), ids_.at(indices.right)}; }
  Pair indices_of(Pair ids) const { return {indices_[ids.left], indices_[ids.right]}; }

 private:
  TieOrder order_;
  std::vector<uint32_t> ids_, indices_, free_;
};

}  // namespace isotok

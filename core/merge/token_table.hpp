// The tokens that mergers know, by index, and the names that no new token may have.
#pragma once

#include <deque>
#include <memory_resource>
#include <string>
#include <string_view>
#include <unordered_set>

#include "merge/tie_order.hpp"
#include "merge/units.hpp"

namespace isotok {

// A token's name is its key in tokenizer.json. Different tokens can come to the same name: "##a"
// may be the start of a word, or "a" inside one.
class TokenTable {
 public:
  // `prefix` is what starts the name of a token that continues a word.
  explicit TokenTable(std::string_view prefix) : prefix_size_(prefix.size()) {}

  // `text` and `tag` settle ties. The name is not taken by this.
  void add(std::string_view text, uint32_t tag, std::string_view name) {
    order_.add(text, tag);
    names_.emplace_back(name);
  }

  // False if the name was taken before.
  bool take(std::string_view name) { return taken_.emplace(name).second; }
  bool is_taken(std::string_view name) const { return taken_.contains(std::pmr::string(name)); }

  // Adds the token that two others make, unless its name is taken. Tags are places in a word.
  bool join(uint32_t left, uint32_t right) {
    std::string name = names_.at(left);
    name.append(names_.at(right), prefix_size_);
    if (!take(name)) return false;
    order_.add(order_.key(left) + order_.key(right),
               (order_.tag(left) & kContinuesWord) | (order_.tag(right) & kEndsWord));
    names_.push_back(std::move(name));
    return true;
  }

  const TieOrder& order() const { return order_; }
  const std::string& name(uint32_t token) const { return names_.at(token); }
  size_t size() const { return names_.size(); }

 private:
  size_t prefix_size_;
  TieOrder order_;
  std::deque<std::string> names_;
  std::pmr::monotonic_buffer_resource arena_;
  std::pmr::unordered_set<std::pmr::string> taken_{&arena_};
};

}  // namespace isotok

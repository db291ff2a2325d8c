// The tokens that mergers know, by index, and the names that no new token may have.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "merge/name_set.hpp"
#include "merge/text_store.hpp"
#include "merge/tie_order.hpp"

namespace isotok {

// A token's name is its key in tokenizer.json. Different tokens can come to the same name: "##a"
// may be the start of a word, or "a" inside one.
class TokenTable {
 public:
  // `prefix` is what starts the name of a token that continues a word.
  explicit TokenTable(std::string_view prefix) : prefix_size_(prefix.size()) {}

  // Adds a token, but does not take its name. `text` and `tag` settle ties between pairs.
  void add(std::string_view text, uint32_t tag, std::string_view name) {
    order_.add(text, tag);
    names_.push_back(texts_.keep(name));
  }

  // Reserves a name, so that no new token gets it. Returns false if the name was already taken.
  bool take(std::string_view name) {
    return taken_.insert(name, [&] { return texts_.keep(name); });
  }
  bool is_taken(std::string_view name) const { return taken_.contains(name); }

  // Adds the token that two others make, unless its name is taken.
  bool join(uint32_t left, uint32_t right) {
    joined_.assign(names_.at(left)).append(names_.at(right).substr(prefix_size_));
    if (!taken_.insert(joined_, [&] { return names_.emplace_back(texts_.keep(joined_)); }))
      return false;
    order_.set_joined(order_.size(), left, right);
    return true;
  }

  // Fetch what `join` reads of a token, in two steps: where its texts are, and later the texts.
  [[gnu::always_inline]] void prefetch_places(uint32_t token) const {
    order_.prefetch(token);
    __builtin_prefetch(&names_[token]);
  }
  [[gnu::always_inline]] void prefetch_texts(uint32_t token) const {
    __builtin_prefetch(order_.key(token).data());
    __builtin_prefetch(names_[token].data());
  }

  const TieOrder& order() const { return order_; }
  std::string_view name(uint32_t token) const { return names_.at(token); }
  size_t size() const { return names_.size(); }

 private:
  size_t prefix_size_;
  TieOrder order_;
  TextStore texts_;
  std::vector<std::string_view> names_;
  NameSet taken_;
  std::string joined_;  // a buffer, kept to save allocations
};

}  // namespace isotok

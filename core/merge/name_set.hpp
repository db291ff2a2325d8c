// A set of texts, in which adding one costs a single cache miss.
#pragma once

#include <cstdint>
#include <functional>
#include <string_view>
#include <utility>
#include <vector>

#include "pages.hpp"

namespace isotok {

// The set keeps only views of its texts, so the texts must outlive it.
class NameSet {
 public:
  bool contains(std::string_view name) const { return slots_[place(name, hash_of(name))].hash; }

  // Adds a name, and returns whether it was new. For a new name, keep() must give a lasting copy.
  template <class Keep>
  bool insert(std::string_view name, Keep keep) {
    const uint32_t hash = hash_of(name);
    Slot& slot = slots_[place(name, hash)];
    if (slot.hash) return false;
    names_.push_back(keep());
    slot = {hash, uint32_t(names_.size() - 1)};
    if (2 * names_.size() > slots_.size()) {
      for (const Slot& moving : std::exchange(slots_, Pages<Slot>(2 * slots_.size()))) {
        if (moving.hash) slots_[place(names_[moving.name], moving.hash)] = moving;
      }
    }
    return true;
  }

 private:
  struct Slot {
    uint32_t hash;  // zero only when empty
    uint32_t name;  // an index into `names_`
  };

  static uint32_t hash_of(std::string_view name) { return std::hash<std::string_view>()(name) | 1; }

  size_t place(std::string_view name, uint32_t hash) const {
    for (size_t at = hash / 2;; ++at) {
      const Slot& slot = slots_[at &= slots_.size() - 1];
      if (!slot.hash || (slot.hash == hash && names_[slot.name] == name)) return at;
    }
  }

  Pages<Slot> slots_ = Pages<Slot>(64);
  std::vector<std::string_view> names_;
};

}  // namespace isotok

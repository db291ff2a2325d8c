// Cursors, through which positions are written into the lists of their pairs.
#pragma once

#include <cstdint>

namespace isotok {

// Where a pair's next position goes. Zero stands for a pair that gets no list.
using ListCursor = uint64_t;

// The processor cannot predict which pairs have a list, so writing takes no branch. A cursor is the
// distance from a spare slot, which takes the unwanted positions. This object must not move while
// its cursors are in use.
class ListCursors {
 public:
  ListCursor at(const uint32_t* list) const {
    return list ? (reinterpret_cast<uintptr_t>(list) - origin()) / sizeof(uint32_t) : 0;
  }

  // The place to write a position at. The cursor moves past it.
  uint32_t* advance(ListCursor& cursor) {
    const ListCursor place = cursor;
    cursor = place + (place != 0);
    return reinterpret_cast<uint32_t*>(origin() + place * sizeof(uint32_t));
  }

 private:
  uintptr_t origin() const { return reinterpret_cast<uintptr_t>(&unwanted_); }

  uint32_t unwanted_ = 0;
};

}  // namespace isotok

#include "token_shards/separators.hpp"

#include <algorithm>
#include <stdexcept>

namespace isotok {

template <class Id>
void insert_separators(std::span<const uint32_t> ids, std::span<const int64_t> starts,
                       std::span<const uint32_t> separator, std::span<Id> out) {
  const bool inside = starts.empty() || (starts.front() >= 0 && starts.back() <= std::ssize(ids));
  if (!inside || !std::ranges::is_sorted(starts) ||
      out.size() != ids.size() + starts.size() * separator.size()) {
    throw std::invalid_argument("ascending starts within the ids, and exactly enough room");
  }
  auto from = ids.begin();
  auto to = out.begin();
  for (const int64_t start : starts) {
    to = std::copy(from, ids.begin() + start, to);
    to = std::copy(separator.begin(), separator.end(), to);
    from = ids.begin() + start;
  }
  std::copy(from, ids.end(), to);
}

template void insert_separators(std::span<const uint32_t>, std::span<const int64_t>,
                                std::span<const uint32_t>, std::span<uint16_t>);
template void insert_separators(std::span<const uint32_t>, std::span<const int64_t>,
                                std::span<const uint32_t>, std::span<uint32_t>);

}  // namespace isotok

#include "encode/merge_ids.hpp"

#include <bit>
#include <string>

#include "trie.hpp"

namespace isotok::encode {

MergeIds merge_ids(Strings tokens, std::span<const uint32_t> ids, Strings halves, size_t prefix) {
  if (ids.size() != tokens.size) throw std::invalid_argument("each token needs one id");
  // An open-addressing table of the tokens' rows. It is several times as fast as a trie.
  std::vector<uint32_t> rows(std::bit_ceil(2 * tokens.size + 1), kNoToken);
  const auto row_of = [&](std::string_view token) -> uint32_t& {
    for (size_t at = std::hash<std::string_view>{}(token);; ++at) {
      uint32_t& row = rows[at & (rows.size() - 1)];
      if (row == kNoToken || tokens[row] == token) return row;
    }
  };
  for (uint32_t row = 0; row < tokens.size; ++row) row_of(tokens[row]) = row;

  MergeIds found;
  std::string result;
  for (size_t i = 0; i + 1 < halves.size; i += 2) {
    const std::string_view left = halves[i], right = halves[i + 1];
    if (left.empty() || right.empty()) throw std::invalid_argument("a merge has an empty token");
    result.assign(left).append(right.substr(prefix));
    for (const std::string_view token : {left, right, std::string_view(result)}) {
      const uint32_t row = row_of(token);
      found.merges.push_back(row == kNoToken ? kNoToken : ids[row]);
    }
    size_t last = left.size() - 1;
    while (last > 0 && is_continuation(left[last])) --last;
    found.seams.push_back(character_at(left, last).code);
    found.seams.push_back(character_at(right, 0).code);
  }
  return found;
}

}  // namespace isotok::encode

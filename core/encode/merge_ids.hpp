// Converts BPE's merges from the texts of their tokens to the ids that `Bpe` takes.
#pragma once

#include <span>

#include "strings.hpp"

namespace isotok::encode {

struct MergeIds {
  std::vector<uint32_t> merges;  // left, right and result, each kNoToken if there is no such token
  std::vector<uint32_t> seams;   // the left token's last character, and the right one's first
};

// `halves` holds each merge's two tokens, none of them empty. The result of a merge lacks the first
// `prefix` bytes of its right token.
MergeIds merge_ids(Strings tokens, std::span<const uint32_t> ids, Strings halves, size_t prefix);

}  // namespace isotok::encode

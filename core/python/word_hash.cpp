#include "count/word_hash.hpp"

#include <nanobind/stl/pair.h>
#include <nanobind/stl/vector.h>

#include "python/buffers.hpp"

namespace isotok::python {
namespace {

Output<uint64_t> sampling_hashes(Strings words) {
  return to_numpy(without_gil([&] {
    std::vector<uint64_t> hashes(words.size);
    for (size_t row = 0; row < words.size; ++row) hashes[row] = word_hash(words, row);
    return hashes;
  }));
}

Output<uint64_t> priorities(Input<uint64_t> hashes, Input<uint64_t> counts) {
  if (hashes.size() != counts.size()) throw std::invalid_argument("one count per hash");
  return to_numpy(without_gil([&] {
    std::vector<uint64_t> found(hashes.size());
    std::ranges::transform(span_of(hashes), span_of(counts), found.begin(), priority);
    return found;
  }));
}

using Halves = std::pair<uint64_t, uint64_t>;

// The high and low half of each group's sum. Group i has rows bounds[i] to bounds[i + 1].
std::vector<Halves> hash_sums(Strings words, Input<uint64_t> counts, Input<int64_t> bounds) {
  const auto rows = span_of(bounds);
  if (counts.size() != words.size || rows.empty() || !std::ranges::is_sorted(rows) ||
      rows.front() != 0 || static_cast<size_t>(rows.back()) != words.size) {
    throw std::invalid_argument("one count per row, and bounds that cover the rows");
  }
  return without_gil([&] {
    std::vector<Halves> sums;
    for (size_t i = 0; i + 1 < rows.size(); ++i) {
      const size_t size = rows[i + 1] - rows[i];
      const auto sum = sum_of_hashes(
          {{words.offsets + rows[i], words.data, size}, span_of(counts).subspan(rows[i], size)});
      sums.emplace_back(static_cast<uint64_t>(sum >> 64), static_cast<uint64_t>(sum));
    }
    return sums;
  });
}

const Bindings bindings([](nb::module_& module) {
  module.def("sampling_hashes", &sampling_hashes, "words"_a);
  module.def("priorities", &priorities, "hashes"_a, "counts"_a);
  module.def("sums_of_hashes", &hash_sums, "words"_a, "counts"_a, "bounds"_a);
});

}  // namespace
}  // namespace isotok::python

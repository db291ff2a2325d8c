#include "count/priority.hpp"
#include "python/buffers.hpp"

namespace isotok::python {
namespace {

Output<uint64_t> sampling_hashes(Strings words) {
  return to_numpy(without_gil([&] {
    std::vector<uint64_t> hashes(words.size);
    for (size_t row = 0; row < words.size; ++row) hashes[row] = sampling_hash(words[row]);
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

const Bindings bindings([](nb::module_& module) {
  module.def("sampling_hashes", &sampling_hashes, "words"_a);
  module.def("priorities", &priorities, "hashes"_a, "counts"_a);
});

}  // namespace
}  // namespace isotok::python

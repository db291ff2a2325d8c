#include <nanobind/stl/pair.h>

#include "count/content_hash.hpp"
#include "python/buffers.hpp"

namespace isotok::python {
namespace {

std::pair<uint64_t, uint64_t> hash_sum(Strings words, Input<uint64_t> counts) {
  if (counts.size() != words.size) throw std::invalid_argument("one count per row");
  const auto sum = without_gil([&] { return sum_of_hashes(words, span_of(counts)); });
  return {static_cast<uint64_t>(sum >> 64), static_cast<uint64_t>(sum)};
}

const Bindings bindings([](nb::module_& module) {
  module.def("sum_of_hashes", &hash_sum, "words"_a, "counts"_a);
});

}  // namespace
}  // namespace isotok::python

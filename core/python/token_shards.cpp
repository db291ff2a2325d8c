#include "python/buffers.hpp"
#include "token_shards/separators.hpp"

namespace isotok::python {
namespace {

template <class Id>
void separate(std::span<const uint32_t> ids, std::span<const int64_t> starts,
              std::span<const uint32_t> separator, InPlace<Id> out) {
  nb::gil_scoped_release released;
  insert_separators<Id>(ids, starts, separator, {out.data(), out.size()});
}

const Bindings bindings([](nb::module_& module) {
  module.def("insert_separators", &separate<uint16_t>, "ids"_a, "starts"_a, "separator"_a,
             "out"_a.noconvert());
  module.def("insert_separators", &separate<uint32_t>, "ids"_a, "starts"_a, "separator"_a,
             "out"_a.noconvert());
});

}  // namespace
}  // namespace isotok::python

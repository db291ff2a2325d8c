// Passes buffers between Python and C++, with no copy in either direction.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <span>
#include <utility>
#include <vector>

#include "strings.hpp"

namespace isotok::python {

namespace nb = nanobind;
using namespace nb::literals;

template <class T>
using Input = nb::ndarray<const T, nb::ndim<1>, nb::c_contig, nb::device::cpu>;
// An array that a loop writes to. Bind it with `noconvert`, or the loop may be given a copy.
template <class T>
using InPlace = nb::ndarray<T, nb::ndim<1>, nb::c_contig, nb::device::cpu>;
template <class T>
using Output = nb::ndarray<nb::numpy, T, nb::ndim<1>>;

template <class T>
std::span<const T> span_of(const Input<T>& array) {
  return {array.data(), array.size()};
}

// Hands a vector to NumPy. Needs the GIL.
template <class T, class Allocator>
Output<T> to_numpy(std::vector<T, Allocator>&& values) {
  using Vector = std::vector<T, Allocator>;
  auto* owned = new Vector(std::move(values));
  nb::capsule owner(owned, [](void* vector) noexcept { delete static_cast<Vector*>(vector); });
  return Output<T>(owned->data(), {owned->size()}, owner);
}

template <class Work>
auto without_gil(Work&& work) {
  nb::gil_scoped_release released;
  return work();
}

// Each binding file holds one of these, which adds its functions when the module loads.
struct Bindings {
  using Bind = void (*)(nb::module_&);
  explicit Bindings(Bind bind) { all().push_back(bind); }
  static std::vector<Bind>& all() {
    static std::vector<Bind> binds;
    return binds;
  }
};

}  // namespace isotok::python

namespace nanobind::detail {

// Any contiguous array, with its rows end to end.
template <class T>
struct type_caster<std::span<const T>> {
  using Caster = make_caster<ndarray<const T, c_contig, device::cpu>>;
  NB_TYPE_CASTER(std::span<const T>, Caster::Name)

  bool from_python(handle source, uint32_t flags, cleanup_list* cleanup) noexcept {
    if (!array_.from_python(source, flags, cleanup)) return false;
    value = {array_.value.data(), array_.value.size()};
    return true;
  }

 private:
  Caster array_;
};

template <>
struct type_caster<isotok::Strings> {
  NB_TYPE_CASTER(isotok::Strings, const_name("isotok.common.strings.Strings"))

  bool from_python(handle source, uint32_t, cleanup_list*) noexcept {
    if (!try_cast(getattr(source, "offsets", none()), offsets_, false)) return false;
    if (!try_cast(getattr(source, "data", none()), data_, false)) return false;
    if (!offsets_.is_valid() || !data_.is_valid() || offsets_.size() == 0) return false;
    value = {offsets_.data(), data_.data(), offsets_.size() - 1};
    return value.offsets[0] >= 0 && static_cast<size_t>(value.offsets[value.size]) <= data_.size();
  }

 private:
  isotok::python::Input<int64_t> offsets_;
  isotok::python::Input<uint8_t> data_;
};

template <>
struct type_caster<isotok::OwnedStrings> {
  NB_TYPE_CASTER(isotok::OwnedStrings, const_name("isotok.common.strings.Strings"))

  static handle from_cpp(isotok::OwnedStrings&& strings, rv_policy, cleanup_list*) noexcept {
    using isotok::python::to_numpy;
    try {
      const object type = module_::import_("isotok.common.strings").attr("Strings");
      return type(to_numpy(std::move(strings.offsets)), to_numpy(std::move(strings.data)))
          .release();
    } catch (python_error& error) {
      error.restore();
      return {};
    }
  }
};

}  // namespace nanobind::detail

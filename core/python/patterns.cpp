#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/unique_ptr.h>

#include "python/buffers.hpp"
#include "text/by_pattern.hpp"

namespace isotok::python {
namespace {

using text::Instruction, text::Matcher, text::Op;
using Program = nb::ndarray<const uint32_t, nb::shape<-1, 6>, nb::c_contig, nb::device::cpu>;
using Members = nb::ndarray<const bool, nb::ndim<2>, nb::c_contig, nb::device::cpu>;

void construct(Matcher* self, Program rows, Input<uint16_t> classes, Members members,
               std::string complaint) {
  std::vector<Instruction> program;
  for (size_t i = 0; i < rows.shape(0); ++i) {
    program.push_back({Op{rows(i, 0)}, rows(i, 1), rows(i, 2), rows(i, 3), rows(i, 4), rows(i, 5)});
  }
  new (self) Matcher(std::move(program), span_of(classes), {members.data(), members.size()},
                     members.shape(1), std::move(complaint));
}

// Where in the content each match begins and ends, and its row.
std::tuple<Output<int64_t>, Output<int64_t>> find(const Matcher& matcher, Strings texts,
                                                  Input<bool> exempt) {
  if (exempt.size() != texts.size) throw std::invalid_argument("one flag per text");
  std::vector<int64_t> bounds, rows;
  without_gil([&] {
    Matcher::Search search(matcher);
    for (size_t row = 0; row < texts.size; ++row) {
      if (exempt(row)) continue;
      search.open(texts.begin(row), texts.end(row), texts.begin(row));
      while (const auto match = search.next()) {
        bounds.insert(bounds.end(), {match->begin - texts.begin(0), match->end - texts.begin(0)});
        rows.push_back(static_cast<int64_t>(row));
      }
    }
  });
  return {to_numpy(std::move(bounds)), to_numpy(std::move(rows))};
}

// It may come out of any loop that is given a scanner, so no one caller could catch it.
void blame_the_config(const std::exception_ptr& thrown, void*) {
  try {
    std::rethrow_exception(thrown);
  } catch (const text::TooManySteps& error) {
    const nb::object type = nb::module_::import_("isotok.errors").attr("ConfigError");
    PyErr_SetString(type.ptr(), error.what());
  }
}

const Bindings bindings([](nb::module_& module) {
  nb::register_exception_translator(blame_the_config);
  nb::enum_<Op>(module, "Op", nb::is_arithmetic())
      .value("ACCEPT", Op::kAccept)
      .value("ONE", Op::kOne)
      .value("RUN", Op::kRun)
      .value("GRAB", Op::kGrab)
      .value("TRY", Op::kTry)
      .value("JUMP", Op::kJump)
      .value("ATOMIC", Op::kAtomic)
      .value("REQUIRE", Op::kRequire)
      .value("FORBID", Op::kForbid);
  nb::class_<Matcher>(module, "Matcher")
      .def("__init__", &construct, "program"_a, "classes"_a, "members"_a, "complaint"_a)
      .def("find", &find, "texts"_a, "exempt"_a)
      .def(
          "scanner",
          [](const Matcher& self, bool keeps_matches, bool keeps_rest) -> std::unique_ptr<Scanner> {
            return std::make_unique<text::PatternScanner>(self, keeps_matches, keeps_rest);
          },
          "keeps_matches"_a, "keeps_rest"_a)
      .def(
          "replacer",
          [](const Matcher& self, std::string content) -> std::unique_ptr<text::Rewriter> {
            return std::make_unique<text::Replacer>(self, std::move(content));
          },
          "content"_a);
});

}  // namespace
}  // namespace isotok::python

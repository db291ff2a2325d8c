#include <nanobind/stl/pair.h>
#include <nanobind/stl/unique_ptr.h>

#include "python/buffers.hpp"
#include "scan/classes.hpp"
#include "scan/scanners.hpp"

namespace isotok::python {
namespace {

std::unique_ptr<Scanner> scanner(Rule rule, Input<uint8_t> classes, size_t digits, bool vector) {
  return make_scanner(rule, span_of(classes), digits, vector);
}

std::pair<OwnedStrings, Output<int64_t>> split(const Scanner& scanner, Strings texts) {
  OwnedStrings words;
  std::vector<int64_t> first{0};
  without_gil([&] {
    words.data.reserve(texts.bytes());
    for (size_t row = 0; row < texts.size; ++row) {
      scanner.for_each_word(texts.begin(row), texts.end(row), [&](auto* begin, auto* end) {
        words.data.insert(words.data.end(), begin, end);
        words.close();
      });
      first.push_back(words.size());
    }
  });
  return {std::move(words), to_numpy(std::move(first))};
}

const Bindings bindings([](nb::module_& module) {
  nb::class_<Scanner>(module, "Scanner");
  nb::enum_<Rule>(module, "Rule")
      .value("GPT2", Rule::kGpt2)
      .value("LLAMA3", Rule::kLlama3)
      .value("O200K", Rule::kO200k)
      .value("DEEPSEEK", Rule::kDeepSeek)
      .value("SCRIPTS", Rule::kScripts)
      .value("LINES", Rule::kLines)
      .value("RUNS", Rule::kRuns);
  nb::enum_<Class>(module, "CharacterClass", nb::is_arithmetic())
      .value("LETTER", kLetter)
      .value("NUMBER", kNumber)
      .value("SPACE", kSpace)
      .value("NEWLINE", kNewline)
      .value("OTHER", kOther)
      .value("UPPER", kUpper)
      .value("LOWER", kLower)
      .value("MARK", kMark)
      .value("PUNCTUATION", kPunctuation)
      .value("FIRST_SCRIPT", kFirstScript)
      .value("IDEOGRAPHIC", kIdeographic);
  module.def("scanner", &scanner, "rule"_a, "classes"_a, "digits"_a, "vector"_a);
  module.def("split", &split, "scanner"_a, "texts"_a);
});

}  // namespace
}  // namespace isotok::python

#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/unique_ptr.h>
#include <nanobind/stl/vector.h>

#include "python/buffers.hpp"
#include "scan/automaton.hpp"
#include "scan/classes.hpp"
#include "scan/scanners.hpp"
#include "text/by_pattern.hpp"
#include "text/byte_map.hpp"
#include "text/character_map.hpp"
#include "text/edges.hpp"
#include "text/grapheme_map.hpp"
#include "text/long_runs.hpp"
#include "text/normal_form.hpp"
#include "text/token_matcher.hpp"

namespace isotok::python {
namespace {

using namespace text;
using std::span;
using Flags = span<const bool>;
using Members = nb::ndarray<const bool, nb::ndim<2>, nb::c_contig, nb::device::cpu>;
// The begin and end of each span in the column's content, and the row that the span is in.
using Places = std::tuple<Output<int64_t>, Output<int64_t>>;

Flags flag_per_text(Flags flags, Strings texts) {
  if (flags.size() != texts.size) throw std::invalid_argument("one flag per text");
  return flags;
}

std::tuple<OwnedStrings, Output<int64_t>> rewrite(const Rewriter& rewriter, Strings texts,
                                                  Flags exempt, bool aligned) {
  auto output = without_gil(
      [&] { return rewriter.rewrite_all(texts, flag_per_text(exempt, texts), aligned); });
  return {std::move(output.texts), to_numpy(std::move(output.sources))};
}

std::tuple<Output<int64_t>, Output<int32_t>, Output<int64_t>> split_at_tokens(
    const TokenMatcher& matcher, Strings texts, Flags exempt, bool parse_special) {
  auto [offsets, tokens, rows] = without_gil(
      [&] { return matcher.split(texts, flag_per_text(exempt, texts), parse_special); });
  return {to_numpy(std::move(offsets)), to_numpy(std::move(tokens)), to_numpy(std::move(rows))};
}

// Collects spans. `find(first, stop, is_exempt, add)` calls `add` with each span of those rows, and
// its row. The rows are all exempt, or all not.
Places locate(Strings texts, Flags exempt, auto find) {
  std::vector<int64_t> bounds, rows;
  without_gil([&, flags = flag_per_text(exempt, texts)] {
    const auto add = [&](size_t row, const uint8_t* begin, const uint8_t* end) {
      bounds.push_back(begin - texts.begin(0));
      bounds.push_back(end - texts.begin(0));
      rows.push_back(static_cast<int64_t>(row));
    };
    for (size_t first = 0, stop = 0; first < texts.size; first = stop) {
      while (stop < texts.size && flags[stop] == flags[first]) ++stop;
      find(first, stop, flags[first], add);
    }
  });
  return {to_numpy(std::move(bounds)), to_numpy(std::move(rows))};
}

// The spans of the words that a scanner finds. An exempt text is one word.
Places locate_words(const Scanner& scanner, Strings texts, Flags exempt) {
  WordBatch batch;
  return locate(texts, exempt, [&](size_t row, size_t stop, bool is_exempt, auto add) {
    for (; is_exempt && row < stop; ++row) add(row, texts.begin(row), texts.end(row));
    for (Cursor cursor({texts.offsets + row, texts.data, stop - row}); cursor.more();) {
      scanner.scan(cursor, batch);
      for (size_t i = 0; i < batch.size; ++i) {
        while (batch.begins[i] >= texts.end(row)) ++row;
        add(row, batch.begins[i], batch.ends[i]);
      }
    }
  });
}

Places locate_matches(const Matcher& matcher, Strings texts, Flags exempt) {
  Matcher::Search search(matcher);
  return locate(texts, exempt, [&](size_t row, size_t stop, bool is_exempt, auto add) {
    for (; !is_exempt && row < stop; ++row) {
      search.open(texts.begin(row), texts.end(row), texts.begin(row));
      while (const auto match = search.next()) add(row, match->begin, match->end);
    }
  });
}

using Program = nb::ndarray<const uint32_t, nb::shape<-1, 6>, nb::c_contig, nb::device::cpu>;

void construct(Matcher* self, Program rows, span<const uint16_t> classes, Members members,
               std::string complaint) {
  std::vector<Instruction> program;
  for (size_t i = 0; i < rows.shape(0); ++i) {
    program.push_back({Op{rows(i, 0)}, rows(i, 1), rows(i, 2), rows(i, 3), rows(i, 4), rows(i, 5)});
  }
  new (self) Matcher(std::move(program), classes, {members.data(), members.size()},
                     members.shape(1), std::move(complaint));
}

std::unique_ptr<Scanner> automaton_scanner(span<const uint8_t> classes,
                                           span<const uint32_t> backward,
                                           span<const uint32_t> forward, bool drops_text,
                                           bool vector) {
  return make_automaton_scanner({classes, backward, forward, drops_text}, vector);
}

void construct_for_long_runs(LongRunScanner* self, const Scanner& fast, const Scanner& exact,
                             const std::vector<std::pair<std::vector<uint32_t>, uint16_t>>& given) {
  std::vector<LongRunScanner::Limit> limits;
  for (const auto& [members, length] : given) {
    if (length == 0) throw std::invalid_argument("a limit is at least 1");
    limits.push_back({CharacterSet(members), length});
  }
  new (self) LongRunScanner(fast, exact, std::move(limits));
}

// TooManySteps may come out of any loop that is given a scanner, so it is translated for all.
void blame_the_config(const std::exception_ptr& thrown, void*) {
  try {
    std::rethrow_exception(thrown);
  } catch (const text::TooManySteps& error) {
    const nb::object type = nb::module_::import_("isotok.errors").attr("ConfigError");
    PyErr_SetString(type.ptr(), error.what());
  }
}

void bind_patterns(nb::module_& module) {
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
      .def("find", &locate_matches, "texts"_a, "exempt"_a);
}

void bind_rewriters(nb::module_& module) {
  nb::class_<Rewriter>(module, "Rewriter")
      .def("rewrite", &rewrite, "texts"_a, "exempt"_a, "aligned"_a);
  nb::class_<CharacterMap, Rewriter>(module, "CharacterMap")
      .def(nb::init<span<const uint32_t>, Strings, Ranges, Ranges>(), "codes"_a, "replacements"_a,
           "dropped"_a, "padded"_a);
  nb::class_<ByteMap, Rewriter>(module, "ByteMap").def(nb::init<Strings>(), "replacements"_a);
  nb::class_<NormalForm, Rewriter>(module, "NormalForm")
      .def(nb::init<Strings, Strings, Strings>(), "decompositions"_a, "marks"_a, "compositions"_a);
  nb::class_<Prefixer, Rewriter>(module, "Prefixer")
      .def(nb::init<std::string, Ranges>(), "prefix"_a, "unless"_a);
  nb::class_<Stripper, Rewriter>(module, "Stripper")
      .def(nb::init<Ranges, bool>(), "stripped"_a, "left"_a);
  nb::class_<Replacer, Rewriter>(module, "Replacer")
      .def(nb::init<const Matcher&, std::string>(), "matcher"_a, "content"_a);
  nb::class_<GraphemeMap, Rewriter>(module, "GraphemeMap")
      .def(nb::init<span<const uint32_t>, std::string, span<const uint16_t>>(), "trie"_a,
           "replacements"_a, "traits"_a)
      .def("is_partial_key", &GraphemeMap::is_partial_key, "text"_a)
      .def("starts_key", &GraphemeMap::starts_key, "text"_a);
}

void bind_splitters(nb::module_& module) {
  nb::class_<TokenMatcher>(module, "TokenMatcher")
      .def(nb::init<Strings, span<const uint8_t>, Ranges, Ranges>(), "tokens"_a, "flags"_a,
           "word"_a, "space"_a)
      .def("split", &split_at_tokens, "texts"_a, "exempt"_a, "parse_special"_a);
  nb::class_<Scanner>(module, "Scanner").def_prop_ro("instruction_set", &Scanner::instruction_set);
  nb::class_<PatternScanner, Scanner>(module, "PatternScanner")
      .def(nb::init<const Matcher&, bool, bool>(), "matcher"_a, "keeps_matches"_a, "keeps_rest"_a);
  nb::class_<ScannerPair, Scanner>(module, "ScannerPair")
      .def(nb::init<const Scanner&, const Scanner&>(), "outer"_a, "inner"_a, nb::keep_alive<1, 2>(),
           nb::keep_alive<1, 3>());
  nb::class_<LongRunScanner, Scanner>(module, "LongRunScanner")
      .def("__init__", &construct_for_long_runs, "fast"_a, "exact"_a, "limits"_a,
           nb::keep_alive<1, 2>(), nb::keep_alive<1, 3>());
  nb::enum_<Class>(module, "CharacterClass", nb::is_arithmetic())
      .value("LETTER", kLetter)
      .value("NUMBER", kNumber)
      .value("SPACE", kSpace)
      .value("NEWLINE", kNewline)
      .value("OTHER", kOther)
      .value("UPPER", kUpper)
      .value("LOWER", kLower)
      .value("MARK", Class::kMark)
      .value("PUNCTUATION", kPunctuation)
      .value("FIRST_SCRIPT", kFirstScript)
      .value("IDEOGRAPHIC", kIdeographic);
  module.def("scanner", &make_scanner, "rule"_a, "classes"_a, "digits"_a, "vector"_a);
  module.def("automaton_scanner", &automaton_scanner, "classes"_a, "backward"_a, "forward"_a,
             "drops_text"_a, "vector"_a);
  module.def("locate_words", &locate_words, "scanner"_a, "texts"_a, "exempt"_a);
}

const Bindings patterns(bind_patterns), rewriters(bind_rewriters), splitters(bind_splitters);

}  // namespace
}  // namespace isotok::python

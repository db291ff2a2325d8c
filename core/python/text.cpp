#include <nanobind/stl/array.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/unique_ptr.h>

#include "python/buffers.hpp"
#include "text/byte_map.hpp"
#include "text/character_map.hpp"
#include "text/delimiter_scanner.hpp"
#include "text/edges.hpp"
#include "text/grapheme_map.hpp"
#include "text/normal_form.hpp"
#include "text/token_matcher.hpp"

namespace isotok::python {
namespace {

using RangeArray = nb::ndarray<const uint32_t, nb::shape<-1, 2>, nb::c_contig, nb::device::cpu>;

text::Ranges flat(const RangeArray& ranges) { return {ranges.data(), ranges.size()}; }

std::span<const bool> flag_per_text(const Input<bool>& flags, Strings texts) {
  if (flags.size() != texts.size) throw std::invalid_argument("one flag per text");
  return span_of(flags);
}

std::tuple<OwnedStrings, Output<int64_t>> rewrite(const text::Rewriter& rewriter, Strings texts,
                                                  Input<bool> exempt, bool aligned) {
  auto output = without_gil(
      [&] { return rewriter.rewrite_all(texts, flag_per_text(exempt, texts), aligned); });
  return {std::move(output.texts), to_numpy(std::move(output.sources))};
}

std::tuple<Output<int64_t>, Output<int32_t>, Output<int64_t>> split_at_tokens(
    const text::TokenMatcher& matcher, Strings texts, Input<bool> exempt, bool parse_special) {
  auto [offsets, tokens, rows] = without_gil(
      [&] { return matcher.split(texts, flag_per_text(exempt, texts), parse_special); });
  return {to_numpy(std::move(offsets)), to_numpy(std::move(tokens)), to_numpy(std::move(rows))};
}

// Where in the content each word begins and ends, and its row. An exempt text is one word.
std::tuple<Output<int64_t>, Output<int64_t>> locate_words(const Scanner& scanner, Strings texts,
                                                          Input<bool> exempt) {
  std::vector<int64_t> bounds, rows;
  without_gil([&, whole = flag_per_text(exempt, texts)] {
    for (size_t row = 0; row < texts.size; ++row) {
      const auto add = [&](const uint8_t* begin, const uint8_t* end) {
        bounds.push_back(begin - texts.begin(0));
        bounds.push_back(end - texts.begin(0));
        rows.push_back(static_cast<int64_t>(row));
      };
      if (whole[row]) {
        add(texts.begin(row), texts.end(row));
      } else {
        scanner.for_each_word(texts.begin(row), texts.end(row), add);
      }
    }
  });
  return {to_numpy(std::move(bounds)), to_numpy(std::move(rows))};
}

void bind_rewriters(nb::module_& module) {
  using namespace text;
  using Owned = std::unique_ptr<Rewriter>;
  nb::class_<Rewriter>(module, "Rewriter")
      .def("rewrite", &rewrite, "texts"_a, "exempt"_a, "aligned"_a);
  module.def(
      "character_map",
      [](Input<uint32_t> codes, Strings texts, RangeArray dropped, RangeArray padded) -> Owned {
        return std::make_unique<CharacterMap>(span_of(codes), texts, flat(dropped), flat(padded));
      },
      "codes"_a, "replacements"_a, "dropped"_a, "padded"_a);
  module.def(
      "byte_map", [](Strings texts) -> Owned { return std::make_unique<ByteMap>(texts); },
      "replacements"_a);
  module.def(
      "normal_form",
      [](Strings decompositions, Strings marks, Strings compositions) -> Owned {
        return std::make_unique<NormalForm>(decompositions, marks, compositions);
      },
      "decompositions"_a, "marks"_a, "compositions"_a);
  module.def(
      "prefixer",
      [](std::string prefix, RangeArray unless) -> Owned {
        return std::make_unique<Prefixer>(std::move(prefix), flat(unless));
      },
      "prefix"_a, "unless"_a);
  module.def(
      "stripper",
      [](RangeArray stripped, bool left) -> Owned {
        return std::make_unique<Stripper>(flat(stripped), left);
      },
      "stripped"_a, "left"_a);
  nb::class_<GraphemeMap, Rewriter>(module, "GraphemeMap")
      .def(
          "__init__",
          [](GraphemeMap* self, Input<uint32_t> trie, std::string texts, Input<uint16_t> traits) {
            new (self) GraphemeMap(span_of(trie), std::move(texts), span_of(traits));
          },
          "trie"_a, "replacements"_a, "traits"_a)
      .def("is_partial_key", &GraphemeMap::is_partial_key, "text"_a)
      .def("starts_key", &GraphemeMap::starts_key, "text"_a);
}

void bind_splitters(nb::module_& module) {
  using namespace text;
  nb::class_<TokenMatcher>(module, "TokenMatcher")
      .def(
          "__init__",
          [](TokenMatcher* self, Strings tokens, Input<uint8_t> flags, RangeArray word,
             RangeArray space) {
            new (self) TokenMatcher(tokens, span_of(flags), flat(word), flat(space));
          },
          "tokens"_a, "flags"_a, "word"_a, "space"_a)
      .def("split", &split_at_tokens, "texts"_a, "exempt"_a, "parse_special"_a);
  module.def(
      "delimiter_scanner",
      [](RangeArray delimiters, std::array<bool, 4> breaks,
         bool drops) -> std::unique_ptr<Scanner> {
        return std::make_unique<DelimiterScanner>(flat(delimiters), breaks, drops);
      },
      "delimiters"_a, "breaks"_a, "drops_delimiters"_a);
  module.def("locate_words", &locate_words, "scanner"_a, "texts"_a, "exempt"_a);
}

const Bindings rewriters(bind_rewriters), splitters(bind_splitters);

}  // namespace
}  // namespace isotok::python

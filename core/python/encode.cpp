#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "encode/bpe.hpp"
#include "encode/encoder.hpp"
#include "encode/merge_ids.hpp"
#include "encode/pipeline.hpp"
#include "encode/unigram.hpp"
#include "encode/word_level.hpp"
#include "encode/word_piece.hpp"
#include "python/buffers.hpp"

namespace isotok::python {
namespace {

using encode::Encoder, encode::Pipeline, encode::Scope, encode::Step;
using Ids = std::span<const uint32_t>;
using Column = std::pair<Output<uint32_t>, Output<int64_t>>;

template <class Model, class... Rest>
Encoder* make(Strings tokens, Ids ids, Strings byte_map, Rest&&... rest) {
  nb::gil_scoped_release released;
  auto model = std::make_unique<Model>(Trie(tokens, ids), std::forward<Rest>(rest)...);
  return new Encoder(std::move(model), byte_map);
}

Encoder* bpe(Strings tokens, Ids ids, Strings byte_map, uint32_t unknown, Ids fallback, Ids merges,
             Ids seams, std::string prefix, std::string suffix, bool fuse_unknown,
             bool whole_words) {
  nb::gil_scoped_release released;
  if (ids.size() != tokens.size) throw std::invalid_argument("each token needs one id");
  // Merges go by ids, so only single characters are looked up by their text.
  const size_t longest = whole_words ? SIZE_MAX : prefix.size() + 4 + suffix.size();
  Trie vocabulary;
  for (size_t i = 0; i < tokens.size; ++i) {
    if (tokens.length(i) <= longest) vocabulary.insert(tokens[i], ids[i]);
  }
  const encode::Bpe::Options options{prefix, suffix, fuse_unknown, whole_words};
  return new Encoder(std::make_unique<encode::Bpe>(std::move(vocabulary), unknown, fallback, merges,
                                                   seams, options),
                     byte_map);
}

Encoder* unigram(Strings tokens, Ids ids, Strings byte_map, uint32_t unknown, Ids fallback,
                 std::span<const double> scores, double unknown_score) {
  return make<encode::Unigram>(tokens, ids, byte_map, unknown, fallback, scores, unknown_score);
}

Encoder* word_piece(Strings tokens, Ids ids, Strings byte_map, uint32_t unknown, std::string prefix,
                    size_t max_characters) {
  return make<encode::WordPiece>(tokens, ids, byte_map, unknown, prefix, max_characters);
}

Encoder* word_level(Strings tokens, Ids ids, Strings byte_map, uint32_t unknown) {
  return make<encode::WordLevel>(tokens, ids, byte_map, unknown);
}

std::pair<Output<uint32_t>, Output<uint32_t>> merge_ids(Strings tokens, Ids ids, Strings halves,
                                                        size_t prefix) {
  auto found = without_gil([&] { return encode::merge_ids(tokens, ids, halves, prefix); });
  return {to_numpy(std::move(found.merges)), to_numpy(std::move(found.seams))};
}

Column encode_texts(const Encoder& encoder, Strings texts, std::span<const int32_t> fixed,
                    const Scanner* scanner) {
  auto encoded = without_gil([&] { return encoder.encode(texts, fixed, scanner); });
  return {to_numpy(std::move(encoded.items)), to_numpy(std::move(encoded.first))};
}

Column locate(const Encoder& encoder, Strings words) {
  auto encoded = without_gil([&] { return encoder.locate(words); });
  std::vector<uint32_t> flat;
  flat.reserve(encoded.items.size() * 3);
  for (const auto& [id, begin, end] : encoded.items) flat.insert(flat.end(), {id, begin, end});
  return {to_numpy(std::move(flat)), to_numpy(std::move(encoded.first))};
}

// A tuple of `before`, the ids and `after`. It reuses the Python integer `numbers[id]` if that
// exists, since making integers would cost more than encoding.
nb::tuple tuple_of(Ids ids, const nb::tuple& numbers, const nb::tuple& before,
                   const nb::tuple& after) {
  auto tuple = nb::steal<nb::tuple>(PyTuple_New(before.size() + ids.size() + after.size()));
  if (!tuple.is_valid()) throw nb::python_error();
  size_t filled = 0;
  const auto add = [&](PyObject* number) { PyTuple_SET_ITEM(tuple.ptr(), filled++, number); };
  const size_t shared = numbers.size();
  for (const nb::handle number : before) add(Py_NewRef(number.ptr()));
  for (const uint32_t id : ids) {
    add(id < shared ? Py_NewRef(PyTuple_GET_ITEM(numbers.ptr(), id))
                    : nb::int_(id).release().ptr());
  }
  for (const nb::handle number : after) add(Py_NewRef(number.ptr()));
  // Integers form no cycles. Untracking the tuple spares the garbage collector from checking that.
  if (filled > 0) PyObject_GC_UnTrack(tuple.ptr());
  return tuple;
}

// A tuple of each text's ids.
nb::list id_tuples(Ids ids, std::span<const int64_t> first, nb::tuple numbers, nb::tuple before,
                   nb::tuple after) {
  nb::list tuples;
  for (size_t i = 1; i < first.size(); ++i) {
    const int64_t start = first[i - 1], stop = first[i];
    if (start < 0 || stop < start || stop > std::ssize(ids)) throw std::out_of_range("no such ids");
    tuples.append(tuple_of(ids.subspan(start, stop - start), numbers, before, after));
  }
  return tuples;
}

Column encode_documents(const Pipeline& pipeline, Strings documents, bool continues) {
  auto encoded = without_gil([&] { return pipeline.encode(documents, continues); });
  return {to_numpy(std::move(encoded.items)), to_numpy(std::move(encoded.first))};
}

nb::tuple encode_one(const Pipeline& pipeline, nb::bytes text, nb::tuple numbers, nb::tuple before,
                     nb::tuple after) {
  // For a shorter text, getting the GIL back from another thread takes longer than encoding.
  constexpr int64_t kWorthReleasing = 1024;
  const int64_t offsets[] = {0, static_cast<int64_t>(text.size())};
  const Strings document{offsets, static_cast<const uint8_t*>(text.data()), 1};
  const auto work = [&] { return pipeline.encode(document, false).items; };
  return tuple_of(offsets[1] < kWorthReleasing ? work() : without_gil(work), numbers, before,
                  after);
}

Step finding(const text::TokenMatcher& matcher, bool parse_special) {
  return {.tokens = &matcher, .parse_special = parse_special};
}

Step rewriting(const text::Rewriter& rewriter, Scope scope) {
  return {.rewriter = &rewriter, .scope = scope};
}

Step splitting(const Scanner& scanner) { return {.scanner = &scanner}; }

const Bindings bindings([](nb::module_& module) {
  module.attr("NO_TOKEN") = kNoToken;
  module.def("id_tuples", &id_tuples, "ids"_a, "first"_a, "numbers"_a, "before"_a, "after"_a,
             nb::sig("def id_tuples(ids: NDArray[numpy.uint32], first: NDArray[numpy.int64], "
                     "numbers: tuple[int, ...], before: tuple[int, ...], after: tuple[int, ...]) "
                     "-> list[tuple[int, ...]]"));
  module.def("merge_ids", &merge_ids, "tokens"_a, "ids"_a, "halves"_a, "prefix"_a,
             "The three ids of each merge, and its two characters that meet.");
  nb::class_<Encoder>(module, "Encoder")
      .def_static("bpe", &bpe, "tokens"_a, "ids"_a, "byte_map"_a, "unknown"_a, "fallback"_a,
                  "merges"_a, "seams"_a, "prefix"_a, "suffix"_a, "fuse_unknown"_a, "whole_words"_a)
      .def_static("unigram", &unigram, "tokens"_a, "ids"_a, "byte_map"_a, "unknown"_a, "fallback"_a,
                  "scores"_a, "unknown_score"_a)
      .def_static("word_piece", &word_piece, "tokens"_a, "ids"_a, "byte_map"_a, "unknown"_a,
                  "prefix"_a, "max_characters"_a)
      .def_static("word_level", &word_level, "tokens"_a, "ids"_a, "byte_map"_a, "unknown"_a)
      .def("encode", &encode_texts, "texts"_a, "fixed"_a, "scanner"_a.none(),
           "The ids of all texts, and where each text's ids begin.")
      .def("locate", &locate, "words"_a,
           "Each token's id, first byte and end within its word, and each word's first token.");
  nb::enum_<Scope>(module, "Scope")
      .value("EVERY_PIECE", Scope::kEveryPiece)
      .value("LEFT_EDGES", Scope::kLeftEdges)
      .value("DOCUMENT_STARTS", Scope::kDocumentStarts);
  nb::class_<Step>(module, "Step")
      .def_static("finding", &finding, "matcher"_a, "parse_special"_a, nb::keep_alive<0, 1>())
      .def_static("rewriting", &rewriting, "rewriter"_a, "scope"_a, nb::keep_alive<0, 1>())
      .def_static("splitting", &splitting, "scanner"_a, nb::keep_alive<0, 1>());
  nb::class_<Pipeline>(module, "Pipeline")
      .def(nb::init<std::vector<Step>, std::span<const int32_t>, const Encoder&>(), "steps"_a,
           "added_ids"_a, "encoder"_a, nb::keep_alive<1, 2>(), nb::keep_alive<1, 4>())
      .def("encode", &encode_documents, "documents"_a, "continues"_a)
      .def("encode_one", &encode_one, "text"_a, "numbers"_a, "before"_a, "after"_a,
           nb::sig("def encode_one(self, text: bytes, numbers: tuple[int, ...], "
                   "before: tuple[int, ...], after: tuple[int, ...]) -> tuple[int, ...]"));
});

}  // namespace
}  // namespace isotok::python

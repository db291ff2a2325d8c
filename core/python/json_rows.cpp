// Writes and checks the long tables of tokenizer.json. Text is escaped as by Python's `json`, and
// stays UTF-8.

#include <nanobind/stl/string_view.h>

#include <charconv>
#include <string>

#include "python/buffers.hpp"
#include "tokenizer_file/bpe_tables.hpp"
#include "utf8.hpp"

namespace isotok::python {
namespace {

void append_escape(uint32_t code, std::string& json) {
  constexpr std::string_view kNamed = "\"\\\b\f\n\r\t", kNames = "\"\\bfnrt";
  json += '\\';
  if (const size_t named = kNamed.find(char(code)); named != kNamed.npos) {
    json += kNames[named];
  } else {
    json.append({'u', '0', '0', char('0' + code / 16), "0123456789abcdef"[code % 16]});
  }
}

// The characters are read in place, since asking for UTF-8 would leave a copy in each string.
void append_string(nb::handle text, std::string& json) {
  if (!PyUnicode_Check(text.ptr())) throw nb::type_error("a token must be a str");
  const int kind = PyUnicode_KIND(text.ptr());
  const void* const data = PyUnicode_DATA(text.ptr());
  json += '"';
  for (Py_ssize_t i = 0, size = PyUnicode_GET_LENGTH(text.ptr()); i < size; ++i) {
    const uint32_t code = PyUnicode_READ(kind, data, i);
    if (code < ' ' || code == '"' || code == '\\') {
      append_escape(code, json);
    } else if (Py_UNICODE_IS_SURROGATE(code)) {
      text.attr("encode")();  // This raises the usual UnicodeEncodeError.
    } else {
      uint8_t bytes[4];
      for (const uint8_t byte : std::span(bytes, write_character(code, bytes))) json += char(byte);
    }
  }
  json += '"';
}

nb::bytes vocab_rows(nb::dict ids, std::string_view row_break) {
  std::string json;
  for (const auto [token, id] : ids) {
    if (!json.empty()) json += row_break;
    append_string(token, json);
    char digits[20];
    json.append(": ").append(digits, std::to_chars(digits, digits + 20, nb::cast<int64_t>(id)).ptr);
  }
  return nb::bytes(json.data(), json.size());
}

// The two tokens of a merge, which is a tuple or a list.
std::span<PyObject*, 2> tokens_of(nb::handle merge) {
  const bool is_sequence = PyTuple_Check(merge.ptr()) || PyList_Check(merge.ptr());
  if (!is_sequence || Py_SIZE(merge.ptr()) != 2) throw nb::type_error("a merge must be a pair");
  return std::span<PyObject*, 2>(PySequence_Fast_ITEMS(merge.ptr()), 2);
}

nb::bytes merge_rows(nb::list merges, std::string_view row_break) {
  constexpr size_t kLookAhead = 8;
  std::string json;
  for (size_t i = 0; i < merges.size(); ++i) {
    const size_t ahead = std::min(i + kLookAhead, merges.size() - 1);
    for (const PyObject* token : tokens_of(PyList_GET_ITEM(merges.ptr(), ahead))) {
      __builtin_prefetch(token);
      __builtin_prefetch(reinterpret_cast<const PyCompactUnicodeObject*>(token) + 1);
    }
    const auto tokens = tokens_of(PyList_GET_ITEM(merges.ptr(), i));
    append_string(tokens[0], json.append(i ? row_break : "").append("["));
    append_string(tokens[1], json.append(", "));
    json += ']';
  }
  return nb::bytes(json.data(), json.size());
}

bool are_sound(Input<uint8_t> vocab, Input<uint8_t> merges, std::string_view row_break) {
  const auto text_of = [](const Input<uint8_t>& bytes) {
    return std::string_view(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  };
  return are_sound_bpe_tables(text_of(vocab), text_of(merges), row_break);
}

const Bindings bindings([](nb::module_& module) {
  module.def("are_sound_bpe_tables", &are_sound, "vocab"_a, "merges"_a, "row_break"_a);
  module.def("vocab_rows", &vocab_rows, "ids"_a, "row_break"_a,
             nb::sig("def vocab_rows(ids: dict[str, int], row_break: str) -> bytes"));
  module.def("merge_rows", &merge_rows, "merges"_a, "row_break"_a,
             nb::sig("def merge_rows(merges: list[Sequence[str]], row_break: str) -> bytes"));
});

}  // namespace
}  // namespace isotok::python

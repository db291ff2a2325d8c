// Writes and checks the long tables of tokenizer.json. Text is escaped as by Python's `json`, and
// stays UTF-8.

#include <nanobind/stl/string_view.h>

#include <algorithm>
#include <charconv>

#include "pages.hpp"
#include "python/buffers.hpp"
#include "tokenizer_file/bpe_tables.hpp"
#include "utf8.hpp"

namespace isotok::python {
namespace {

// JSON text. It is written through a pointer, which is faster than appending to a string.
class Json {
 public:
  bool empty() const { return size_ == 0; }
  nb::bytes bytes() const { return nb::bytes(text_.begin(), size_); }

  void put(std::string_view text) { end_at(std::ranges::copy(text, room(text.size())).out); }

  // The characters are read in place, since asking for UTF-8 would leave a copy in each string.
  void put_string(nb::handle text) {
    if (!PyUnicode_Check(text.ptr())) throw nb::type_error("a token must be a str");
    const int kind = PyUnicode_KIND(text.ptr());
    const void* const data = PyUnicode_DATA(text.ptr());
    const Py_ssize_t length = PyUnicode_GET_LENGTH(text.ptr());
    uint8_t* out = room(kLongestEscape * length + 2);
    *out++ = '"';
    for (Py_ssize_t i = 0; i < length; ++i) {
      const uint32_t code = PyUnicode_READ(kind, data, i);
      if (Py_UNICODE_IS_SURROGATE(code)) text.attr("encode")();  // Raises UnicodeEncodeError.
      const bool is_plain = code >= ' ' && code != '"' && code != '\\';
      out = is_plain ? out + write_character(code, out) : write_escape(code, out);
    }
    *out++ = '"';
    end_at(out);
  }

 private:
  static constexpr size_t kLongestEscape = 6;

  static uint8_t* write_escape(uint32_t code, uint8_t* out) {
    constexpr std::string_view kNamed = "\"\\\b\f\n\r\t", kNames = "\"\\bfnrt";
    *out++ = '\\';
    if (const size_t named = kNamed.find(char(code)); named != kNamed.npos) {
      *out = kNames[named];
      return out + 1;
    }
    const char digits[] = {'u', '0', '0', char('0' + code / 16), "0123456789abcdef"[code % 16]};
    return std::ranges::copy(digits, out).out;
  }

  uint8_t* room(size_t bytes) {
    if (size_ + bytes > text_.size()) {
      const auto old = std::exchange(text_, Pages<uint8_t>(2 * (size_ + bytes)));
      std::copy_n(old.begin(), size_, text_.begin());
    }
    return text_.begin() + size_;
  }
  void end_at(const uint8_t* end) { size_ = end - text_.begin(); }

  Pages<uint8_t> text_;
  size_t size_ = 0;
};

// The bindings are compiled for size, so the writers are inlined only on request.
[[gnu::flatten]] nb::bytes vocab_rows(nb::dict ids, std::string_view row_break) {
  Json json;
  for (const auto [token, id] : ids) {
    if (!json.empty()) json.put(row_break);
    json.put_string(token);
    char rest[24] = ": ";
    json.put({rest, std::to_chars(rest + 2, std::end(rest), nb::cast<int64_t>(id)).ptr});
  }
  return json.bytes();
}

// The two tokens of a merge, which is a tuple or a list.
std::span<PyObject*, 2> tokens_of(nb::handle merge) {
  const bool is_sequence = PyTuple_Check(merge.ptr()) || PyList_Check(merge.ptr());
  if (!is_sequence || Py_SIZE(merge.ptr()) != 2) throw nb::type_error("a merge must be a pair");
  return std::span<PyObject*, 2>(PySequence_Fast_ITEMS(merge.ptr()), 2);
}

[[gnu::flatten]] nb::bytes merge_rows(nb::list merges, std::string_view row_break) {
  constexpr size_t kLookAhead = 8;
  Json json;
  for (size_t i = 0; i < merges.size(); ++i) {
    const size_t ahead = std::min(i + kLookAhead, merges.size() - 1);
    for (const PyObject* token : tokens_of(PyList_GET_ITEM(merges.ptr(), ahead))) {
      __builtin_prefetch(token);
      __builtin_prefetch(reinterpret_cast<const PyCompactUnicodeObject*>(token) + 1);
    }
    const auto tokens = tokens_of(PyList_GET_ITEM(merges.ptr(), i));
    if (i) json.put(row_break);
    json.put("[");
    json.put_string(tokens[0]);
    json.put(", ");
    json.put_string(tokens[1]);
    json.put("]");
  }
  return json.bytes();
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

// Validation, lines and JSON, against plain loops and the portable code.
#include <algorithm>
#include <utility>

#include "corpus/json.hpp"
#include "corpus/lines.hpp"
#include "corpus/validate.hpp"
#include "fuzz.hpp"
#include "utf8.hpp"

namespace isotok {
namespace {

// A sequence is well-formed if it is the shortest form of a character that is no surrogate.
bool is_utf8(std::span<const uint8_t> text) {
  for (const uint8_t *at = text.data(), *end = at + text.size(); at < end;) {
    const uint32_t code = read_character(at, end).code;
    uint8_t form[4];
    const ptrdiff_t length = write_character(code, form);
    if (code >> 11 == 0xD800 >> 11 || end - at < length || !std::equal(form, form + length, at)) {
      return false;
    }
    at += length;
  }
  return true;
}

}  // namespace

void check_reading(const OwnedStrings& texts, bool valid) {
  std::vector<uint8_t> text = texts.data;
  if (valid && !text.empty() && below(2)) text[below(text.size())] = below(256);
  expect(find_bad_bytes(text).empty() == is_utf8(text), "whether text is valid");
  std::vector<int64_t> offsets{0};
  for (size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '\n') offsets.push_back(at + 1);
  }
  expect(count_line_feeds(text) == offsets.size() - 1, "the number of line feeds");
  expect(std::cmp_equal(end_of_lines(text), offsets.back()), "the end of the last line");
  if (offsets.back() < std::ssize(text)) offsets.push_back(text.size());
  expect(line_offsets(text) == offsets, "the offsets of lines");
  expect(find_bad_rows(texts.view()).empty() || !valid, "valid rows pass");
  expect(split_lines(texts.data).size() <= count_line_feeds(texts.data) + 1, "the lines");
  expect(split_paragraphs(texts.data).data.size() <= texts.data.size(), "the paragraphs");
  expect(std::ranges::count(unify_newlines(texts.view()).data, '\r') == 0, "no CR is left");
}

void check_json() {
  static const Words kUsual = {"plain", "é",    "!",    " ",   "\\n",
                               "\\t",   "\\\\", "\\\"", "\\b", "\\u00e9"};
  static const Words kOdd = {"\"",      "\\", "\\u",  "\\ud83d",
                             "\\ude00", "\t", "\xff", "\",\"b\":[-1.5"};
  std::string joined = "{\"a\":\"";
  for (size_t left = below(100); left; --left) {
    const Words& scraps = below(60) ? kUsual : kOdd;
    joined += scraps[below(scraps.size())];
  }
  if (below(4)) joined += "\"}";
  OwnedStrings lines, path;
  lines.push(joined);
  path.push("a");
  const auto field = [&, literals = below(2)](bool vector) {
    std::vector<uint8_t> room(joined.size());
    const JsonStrings found =
        json_strings(lines.view(), path.view(), 3, literals, room.data(), vector);
    room.resize(found.offsets.back());
    return std::pair(room, found.rows);
  };
  expect(field(true) == field(false), "vector and portable JSON");
}

}  // namespace isotok

#include "corpus/json.hpp"

#include <algorithm>
#include <cstring>
#include <optional>
#include <string_view>

#include "corpus/unescape.hpp"

namespace isotok {
namespace {

// Each method reads one part of a line, and returns false if the line must be given up.
struct Parser {
  static constexpr size_t kOffPath = SIZE_MAX;

  const Strings path;
  const bool literals, vector;
  // What lies past the last string is scratch space.
  uint8_t* const room;
  std::vector<int64_t>& offsets;
  const uint8_t *at, *const end;

  bool record(int nesting) {
    skip_spaces();
    return at < end && *at == '{' && value(0, nesting) && (skip_spaces(), at == end);
  }

  // `step` is how many keys of the path have led here.
  bool value(size_t step, int nesting) {
    if (token('[')) return nesting && array(step, nesting - 1);
    if (token('{')) return nesting && object(step, nesting - 1);
    const auto text = token('"') ? string() : literal(step);
    if (!text || step != path.size) return text && step == kOffPath;
    offsets.push_back(offsets.back() + text->size());
    return true;
  }

  bool array(size_t step, int nesting) {
    if (token(']')) return true;
    do {
      if (!value(step, nesting)) return false;
    } while (token(','));
    return token(']');
  }

  bool object(size_t step, int nesting) {
    int matches = 0;
    if (token('}')) return step == kOffPath;
    do {
      const auto key = token('"') ? string() : std::nullopt;
      const bool is_match = step < path.size && key == path[step];
      matches += is_match;
      if (!key || !token(':') || !value(is_match ? step + 1 : kOffPath, nesting)) return false;
    } while (token(','));
    return token('}') && (step == kOffPath || matches == 1);
  }

  // Copies true, false, null or a number to the scratch space.
  std::optional<std::string_view> literal(size_t step) {
    const uint8_t* const start = at;
    if (!skip("true") && !skip("false")) {
      const bool is_natural = skip("0") || digits();
      if (step == kOffPath && !(is_natural ? fraction() : skip("null") || negative())) return {};
      if (step != kOffPath && (!is_natural || at - start > 20)) return {};
    }
    if (step != kOffPath && !literals) return {};
    return scratch_to(std::copy(start, at, scratch()));
  }

  bool negative() { return skip("-") && (skip("0") || digits()) && fraction(); }

  // What may follow the whole part of a number.
  bool fraction() {
    if (skip(".") && !digits()) return false;
    if (!skip("e") && !skip("E")) return true;
    if (!skip("+")) skip("-");
    return digits();
  }

  // Decodes the rest of a string to the scratch space.
  std::optional<std::string_view> string() {
    const auto [in, out] = unescape(at, end, scratch(), vector);
    if (!in) return {};
    at = in;
    return scratch_to(out);
  }

  uint8_t* scratch() { return room + offsets.back(); }
  std::string_view scratch_to(uint8_t* stop) {
    return {reinterpret_cast<char*>(scratch()), reinterpret_cast<char*>(stop)};
  }

  bool digits() {
    const uint8_t* const start = at;
    while (at < end && *at >= '0' && *at <= '9') ++at;
    return at > start;
  }

  void skip_spaces() {
    while (at < end && (*at == ' ' || *at == '\t' || *at == '\r' || *at == '\n')) ++at;
  }

  bool token(char mark) { return skip_spaces(), skip({&mark, 1}); }

  bool skip(std::string_view word) {
    if (end - at < std::ssize(word) || std::memcmp(at, word.data(), word.size())) return false;
    at += word.size();
    return true;
  }
};

}  // namespace

JsonStrings json_strings(Strings lines, Strings path, int nesting, bool literals, uint8_t* room,
                         bool vector) {
  JsonStrings found;
  for (size_t row = 0; row < lines.size; ++row) {
    Parser parser{path, literals, vector, room, found.offsets, lines.begin(row), lines.end(row)};
    if (parser.record(nesting)) found.rows.resize(found.offsets.size() - 1, row);
    found.offsets.resize(found.rows.size() + 1);
  }
  return found;
}

}  // namespace isotok

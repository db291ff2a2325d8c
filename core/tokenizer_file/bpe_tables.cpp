#include "tokenizer_file/bpe_tables.hpp"

#include <algorithm>
#include <charconv>
#include <string>

#include "merge/name_set.hpp"

namespace isotok {
namespace {

// Each `take` removes something from the front of `rest`, and returns whether it was there.
bool take(std::string_view& rest, std::string_view expected) {
  if (!rest.starts_with(expected)) return false;
  rest.remove_prefix(expected.size());
  return true;
}

bool take_escape(std::string_view& rest) {
  const auto take_one_of = [&](std::string_view characters) {
    return !rest.empty() && characters.find(rest[0]) != characters.npos &&
           take(rest, rest.substr(0, 1));
  };
  if (!take(rest, "\\")) return false;
  if (!take(rest, "u00")) return take_one_of("\"\\bfnrt");
  return take_one_of("01") && take_one_of("0123456789abcdef");
}

// The token stays escaped. Tokens that are written alike are equal, and so are their joins.
bool take_token(std::string_view& rest, std::string_view& token) {
  if (!take(rest, "\"")) return false;
  const char* const begin = rest.data();
  do {
    const auto is_plain = [](uint8_t byte) { return byte >= ' ' && byte != '"' && byte != '\\'; };
    rest.remove_prefix(std::ranges::find_if_not(rest, is_plain) - rest.begin());
    token = {begin, rest.data()};
    if (take(rest, "\"")) return true;
  } while (take_escape(rest));
  return false;
}

bool take_id(std::string_view& rest) {
  uint32_t id;
  const auto [end, error] = std::from_chars(rest.data(), rest.data() + rest.size(), id);
  const std::string_view digits(rest.data(), end);
  return error == std::errc() && (digits == "0" || digits[0] != '0') && take(rest, digits);
}

}  // namespace

bool are_sound_bpe_tables(std::string_view vocab, std::string_view merges,
                          std::string_view row_break) {
  NameSet tokens;
  std::string_view token, left, right;
  do {
    if (!take_token(vocab, token) || !take(vocab, ": ") || !take_id(vocab)) return false;
    tokens.insert(token, [&] { return token; });
  } while (take(vocab, row_break));
  std::string joined;
  do {
    const bool is_pair = take(merges, "[") && take_token(merges, left) && take(merges, ", ") &&
                         take_token(merges, right) && take(merges, "]");
    if (!is_pair || !tokens.contains(left) || !tokens.contains(right) ||
        !tokens.contains(joined.assign(left).append(right))) {
      return false;
    }
  } while (take(merges, row_break));
  return vocab.empty() && merges.empty();
}

}  // namespace isotok

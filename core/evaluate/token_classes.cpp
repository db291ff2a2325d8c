#include "evaluate/token_classes.hpp"

#include <algorithm>
#include <stdexcept>
#include <string>

#include "utf8.hpp"

namespace isotok::evaluate {
namespace {

constexpr uint8_t kLast = kClasses - 1;

void require_every_character(std::span<const uint8_t> of_characters) {
  if (of_characters.size() != kCodePoints) throw std::invalid_argument("a class is missing");
}

uint8_t classify(std::string_view token, std::span<const uint8_t> of_characters) {
  uint8_t lowest = kLast;
  for (size_t at = 0; at < token.size();) {
    const auto [code, length] = character_at(token, at);
    if (code >= 0x80 && length == 1) return kPartial;
    lowest = std::min(lowest, of_characters[code]);
    at += length;
  }
  return lowest;
}

// Counts consecutive partial tokens. Together they hold whole characters, which `text` receives.
void count_partial(Strings tokens, std::span<const uint32_t> ids,
                   std::span<const uint8_t> of_characters, std::string& text, int64_t* counts) {
  text.clear();
  for (const uint32_t id : ids) text += tokens[id];
  size_t token_end = 0, character_end = 0;
  uint8_t latest = kLast;
  for (const uint32_t id : ids) {
    uint8_t lowest = character_end > token_end ? latest : kLast;
    for (token_end += tokens.length(id); character_end < token_end;) {
      const auto [code, length] = character_at(text, character_end);
      latest = std::min(of_characters[code], kLast);
      lowest = std::min(lowest, latest);
      character_end += length;
    }
    ++counts[lowest];
  }
}

}  // namespace

std::vector<uint8_t> classify_tokens(Strings tokens, std::span<const uint8_t> of_characters) {
  require_every_character(of_characters);
  std::vector<uint8_t> classes(tokens.size);
  for (size_t id = 0; id < tokens.size; ++id) classes[id] = classify(tokens[id], of_characters);
  return classes;
}

std::vector<int64_t> count_by_class(Strings tokens, std::span<const uint8_t> of_tokens,
                                    std::span<const uint8_t> of_characters,
                                    std::span<const uint32_t> ids, std::span<const int64_t> first) {
  require_every_character(of_characters);
  if (of_tokens.size() != tokens.size) throw std::invalid_argument("each token needs a class");
  const auto class_at = [&](int64_t at) {
    if (ids[at] >= tokens.size) throw std::out_of_range("no such token");
    return of_tokens[ids[at]];
  };
  std::vector<int64_t> counts;
  std::string text;
  for (size_t row = 0; row + 1 < first.size(); ++row) {
    const int64_t end = first[row + 1];
    if (first[row] < 0 || end > std::ssize(ids)) throw std::out_of_range("no such ids");
    int64_t found[kClasses] = {};
    for (int64_t at = first[row]; at < end;) {
      const int64_t start = at++;
      if (const uint8_t own = class_at(start); own < kPartial) {
        ++found[own];
        continue;
      }
      while (at < end && class_at(at) >= kPartial) ++at;
      count_partial(tokens, ids.subspan(start, at - start), of_characters, text, found);
    }
    counts.insert(counts.end(), found, found + kClasses);
  }
  return counts;
}

}  // namespace isotok::evaluate

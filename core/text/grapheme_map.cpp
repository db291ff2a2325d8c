#include "text/grapheme_map.hpp"

namespace isotok::text {
namespace {

constexpr ptrdiff_t kLongestWholeGrapheme = 5;
constexpr uint32_t kJoiner = 0x200D;

// The fields of a unit of the double array.
uint32_t offset_of(uint32_t unit) { return (unit >> 10) << (unit & 1 << 9 ? 8 : 0); }
uint32_t label_of(uint32_t unit) { return unit & 0x800000FF; }
uint32_t value_of(uint32_t unit) { return unit & 0x7FFFFFFF; }
bool has_value(uint32_t unit) { return unit & 1 << 8; }

bool joins_hangul(uint16_t before, uint16_t after) {
  const bool is_vowel = (after & kAfterLead) && (after & kAfterVowel);
  return ((before & kBeforeLead) && (after & kAfterLead)) ||
         ((before & kBeforeVowel) && is_vowel) || ((before & kBeforeTail) && (after & kAfterTail));
}

// Old and new characters are paired off in order, and the last pair takes up the difference.
void replace(const uint8_t* begin, const uint8_t* end, std::string_view text, Output& output) {
  if (!output.aligned()) return output.put(text, 0);
  size_t left = std::ranges::count_if(begin, end, [](uint8_t b) { return !is_continuation(b); });
  if (text.empty()) return output.absorb(left);
  while (!text.empty()) {
    size_t length = 1;
    while (length < text.size() && is_continuation(text[length])) ++length;
    const size_t consumed = length == text.size() ? left : std::min<size_t>(left, 1);
    output.put(text.substr(0, length), consumed);
    left -= consumed;
    text.remove_prefix(length);
  }
}

}  // namespace

GraphemeMap::GraphemeMap(std::span<const uint32_t> trie, std::string replacements,
                         std::span<const uint16_t> traits)
    : trie_(trie.begin(), trie.end()),
      replacements_(std::move(replacements)),
      traits_(traits.begin(), traits.end()) {
  if (trie.empty()) throw std::invalid_argument("the trie has no root");
  if (traits.size() != kCodePoints) throw std::invalid_argument("traits for each code point");
  for (uint8_t byte = 0; byte < 0x80; ++byte) {
    is_plain_ascii_[byte] = byte != '\r' && !look_up(&byte, &byte + 1).replacement;
  }
}

bool GraphemeMap::is_partial_key(std::string_view text) const {
  const auto* bytes = reinterpret_cast<const uint8_t*>(text.data());
  return look_up(bytes, bytes + text.size()).is_partial;
}

bool GraphemeMap::starts_key(std::string_view text) const {
  const auto* bytes = reinterpret_cast<const uint8_t*>(text.data());
  const Lookup found = look_up(bytes, bytes + text.size());
  return found.is_partial || found.replacement;
}

void GraphemeMap::rewrite(const uint8_t* at, const uint8_t* end, Output& output) const {
  const uint8_t* written = at;
  const auto try_to_replace = [&](const uint8_t* stop) {
    const auto replacement = look_up(at, stop).replacement;
    if (!replacement) return false;
    output.keep(written, at);
    replace(at, stop, *replacement, output);
    written = stop;
    return true;
  };
  while (at < end) {
    while (end - at > 1 && is_plain_ascii_[*at] && at[1] < 0x80) ++at;
    const uint8_t* const stop = grapheme_end(at, end);
    const bool is_single = at + read_character(at, end).length == stop;
    if (!(stop - at <= kLongestWholeGrapheme && try_to_replace(stop)) && !is_single) {
      for (const uint8_t* next; at < stop; at = next) {
        next = at + read_character(at, stop).length;
        try_to_replace(next);
      }
    }
    at = stop;
  }
  output.keep(written, end);
}

// The trie comes from a user's file, so no offset in it is trusted.
GraphemeMap::Lookup GraphemeMap::look_up(const uint8_t* at, const uint8_t* end) const {
  size_t node = offset_of(trie_[0]);
  for (; at < end; ++at) {
    node ^= *at;
    if (*at == 0 || node >= trie_.size() || label_of(trie_[node]) != *at) return {};
    const uint32_t unit = trie_[node];
    node ^= offset_of(unit);
    if (!has_value(unit)) continue;
    const size_t start = node < trie_.size() ? value_of(trie_[node]) : SIZE_MAX;
    if (start > replacements_.size() || is_continuation(replacements_[start])) return {};
    return {replacements_.c_str() + start};
  }
  return {std::nullopt, true};
}

const uint8_t* GraphemeMap::grapheme_end(const uint8_t* at, const uint8_t* end) const {
  Character character = read_character(at, end);
  uint16_t before = traits_[character.code];
  at += character.length;
  if (before & kControl) return at + (character.code == '\r' && at < end && *at == '\n');

  bool in_emoji = before & kPictograph, wants_pictograph = false;
  bool in_conjunct = before & kConsonant, wants_consonant = false;
  for (; at < end; at += character.length) {
    character = read_character(at, end);
    const uint16_t next = traits_[character.code];
    const bool joins = (next & kMark) || ((before & kPrepend) && !(next & kControl)) ||
                       (wants_pictograph && (next & kPictograph)) ||
                       (wants_consonant && (next & kConsonant)) || joins_hangul(before, next);
    if (!joins) break;
    wants_pictograph = in_emoji && character.code == kJoiner;
    in_emoji = (next & kPictograph) || (in_emoji && (next & kExtend));
    wants_consonant =
        in_conjunct && ((next & kLinker) || (wants_consonant && (next & kInConjunct)));
    in_conjunct = (next & kConsonant) || (in_conjunct && (next & kInConjunct));
    before = next;
  }
  return at;
}

}  // namespace isotok::text

// Counts tokens by the class of their text, such as letters or digits.
//
// A token's class is the lowest class of the characters that it holds, whole or in part.
// `of_characters` has the class of every code point, as a number below kClasses.
#pragma once

#include <span>

#include "strings.hpp"

namespace isotok::evaluate {

inline constexpr uint8_t kClasses = 4;
// Marks a token that holds part of a character, so that its neighbours decide its class.
inline constexpr uint8_t kPartial = kClasses;

// The class of each token, or kPartial.
std::vector<uint8_t> classify_tokens(Strings tokens, std::span<const uint8_t> of_characters);

// kClasses numbers for each document: its tokens of each class. `of_tokens` is the result of
// `classify_tokens`. Document i has the ids [first[i], first[i + 1]).
std::vector<int64_t> count_by_class(Strings tokens, std::span<const uint8_t> of_tokens,
                                    std::span<const uint8_t> of_characters,
                                    std::span<const uint32_t> ids, std::span<const int64_t> first);

}  // namespace isotok::evaluate

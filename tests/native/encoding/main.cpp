// Seeded random input for core/text, core/encode and core/unigram, under the sanitizers.
//
//     fuzz-encoding [ROUNDS] [FIRST_SEED]
#include <cstdio>
#include <cstdlib>

#include "fuzz.hpp"
#include "utf8.hpp"

namespace isotok::fuzz {
namespace {

uint64_t seed;
std::mt19937_64 dice;

}  // namespace

size_t below(size_t limit) { return dice() % limit; }

void expect(bool holds, const char* what) {
  if (holds) return;
  std::fprintf(stderr, "seed %llu: %s\n", static_cast<unsigned long long>(seed), what);
  std::exit(1);
}

std::string random_text(const Words& alphabet, size_t most) {
  std::string text;
  for (size_t runs = below(most + 1); runs; --runs) {
    const std::string& character = alphabet[below(alphabet.size())];
    for (size_t times = below(12) ? 1 : 1 + below(most); times; --times) text += character;
  }
  return text;
}

OwnedStrings column_of(const Words& texts) {
  OwnedStrings column;
  for (const std::string& text : texts) column.push(text);
  column.data.shrink_to_fit();
  return column;
}

Words characters_of(std::string_view text) {
  Words characters;
  for (size_t at = 0; at < text.size(); at += characters.back().size()) {
    characters.emplace_back(text.substr(at, character_at(text, at).length));
  }
  return characters;
}

}  // namespace isotok::fuzz

int main(int count, char** arguments) {
  using namespace isotok::fuzz;
  const uint64_t rounds = count > 1 ? std::stoull(arguments[1]) : 1000;
  const uint64_t first = count > 2 ? std::stoull(arguments[2]) : 0;
  for (seed = first; seed < first + rounds; ++seed) {
    dice.seed(seed);
    check_text();
    check_encoding();
    check_unigram();
  }
  std::printf("%llu rounds passed\n", static_cast<unsigned long long>(rounds));
}

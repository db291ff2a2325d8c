// Unigram's training loops, from words to expected counts, as the learner chains them.
#include <algorithm>
#include <cmath>

#include "fuzz.hpp"
#include "unigram/lattice.hpp"
#include "unigram/shortest.hpp"
#include "unigram/substrings.hpp"

namespace isotok::fuzz {
namespace {

using namespace unigram;

// The symbols 1 to 3 are a, b and c. The other characters are outside the alphabet.
constexpr uint32_t kSymbols = 4;

void check_counts(const Text& text, const std::vector<int64_t>& weights,
                  const std::vector<uint32_t>& positions, const Substrings& found) {
  for (size_t row = 0; row < found.count.size(); ++row) {
    const auto sought = std::span(text.symbols).subspan(positions[found.first[row]]);
    int64_t count = 0;
    for (size_t word = 0; word < weights.size(); ++word) {
      for (auto at = text.starts[word]; at + found.length[row] < text.starts[word + 1]; ++at) {
        const auto here = text.symbols.begin() + at;
        count += weights[word] * std::equal(here, here + found.length[row], sought.begin());
      }
    }
    expect(count == found.count[row], "a substring's count");
  }
}

void check_shortest_cuts(const Words& words, const std::vector<int64_t>& weights) {
  Words pieces{"", "a", "b", "c"};
  for (size_t more = below(30); more; --more) {
    pieces.push_back(pieces[1 + below(pieces.size() - 1)] + pieces[1 + below(3)]);
  }
  const text::BackwardMatcher matcher(column_of(pieces).view());
  std::vector<uint32_t> prefixes, lengths;
  for (const std::string& piece : pieces) {
    std::vector<uint32_t> found(piece.size() + 1);
    match_longest(matcher, column_of({piece.substr(0, piece.size() - 1)}).view(), found);
    prefixes.push_back(found[0]);
    lengths.push_back(std::max<size_t>(piece.size(), 1));
  }
  const OwnedStrings column = column_of(words);
  std::vector<uint32_t> longest(column.data.size());
  match_longest(matcher, column.view(), longest);
  std::vector<uint8_t> kept(pieces.size());
  for (size_t id = 0; id < kept.size(); ++id) kept[id] = id < kSymbols || below(4);
  const ShortestCuts cuts(prefixes, lengths, kept);
  std::vector<int64_t> totals(2 * std::ranges::count(kept, 1)), gains(pieces.size());
  cuts.add_losses({longest, column.offsets, weights}, totals);
  cuts.add_gains({longest, column.offsets, weights}, gains);

  int64_t missing = 0;
  for (size_t word = 0; word < words.size(); ++word) missing += weights[word] * words[word].size();
  for (size_t id = 0, next = 0; id < pieces.size(); ++id) {
    if (!kept[id]) continue;
    const int64_t uses = totals[next++], loss = totals[next++];
    missing -= uses * lengths[id];
    expect(0 <= loss && (id < kSymbols || loss <= uses * (lengths[id] - 1)), "a piece's loss");
    expect(gains[id] == 0, "a kept piece gains nothing");
  }
  expect(missing == 0, "the shortest cuts cover the words");
}

}  // namespace

void check_unigram() {
  const Words alphabet = below(4) ? Words{"a", "b", "c"} : Words{"a", "b", "?", "中"};
  Words words(1 + below(12));
  for (std::string& word : words) word = "a" + random_text(alphabet, below(40) ? 12 : 60);
  std::vector<uint32_t> symbol_of('d', kBreak);
  for (uint32_t symbol = 1; symbol < kSymbols; ++symbol) symbol_of['a' + symbol - 1] = symbol;
  Text text = to_symbols(column_of(words).view(), symbol_of, below(2));
  text.symbols.shrink_to_fit();
  std::vector<int64_t> weights(words.size());
  for (int64_t& weight : weights) weight = (1 + below(5)) << 24;
  check_shortest_cuts(words, weights);

  auto [positions, bounds] = group_suffixes(text.symbols, kSymbols);
  const Search search{kSymbols,
                      static_cast<uint32_t>(2 + below(20)),
                      1 << (24 + below(3)),
                      0,
                      1 + below(99),
                      size_t{1} << below(12)};
  const Weights steps{std::span(text.starts).first(words.size()), weights};
  const Substrings found =
      find_substrings(text.symbols, positions, std::span(bounds).subspan(1), steps, search);
  check_counts(text, weights, positions, found);

  const auto prefixes = mark_longest(text.symbols, positions, kSymbols, found.first, found.last);
  std::vector<uint32_t> lengths(kSymbols, 1), examples;
  lengths.insert(lengths.end(), found.length.begin(), found.length.end());
  for (const uint32_t first : found.first) examples.push_back(positions[first]);
  std::vector<double> probabilities(lengths.size());
  for (double& each : probabilities) each = std::ldexp(1, -static_cast<int>(below(129)));
  const Pieces pieces(prefixes, lengths, probabilities);

  // However a word is cut, its pieces cover it once. Only rounding down loses a little.
  std::vector<int64_t> totals(pieces.size());
  pieces.expect(text.symbols, text.starts, weights, totals);
  int64_t whole = 0;
  for (size_t word = 0; word < words.size(); ++word) {
    whole += weights[word] * (text.starts[word + 1] - text.starts[word] - 1);
  }
  int64_t missing = whole;
  for (size_t id = 0; id < totals.size(); ++id) missing -= totals[id] * lengths[id];
  expect(0 <= missing && missing <= whole >> 12, "the expected counts cover the words");

  const std::vector<int64_t> scores(pieces.size(), -1);
  const auto sizes = pieces.split_sizes(text.symbols, kSymbols, examples, scores);
  for (size_t row = 0; row < sizes.size(); ++row) {
    expect(2 <= sizes[row] && sizes[row] <= found.length[row], "the parts of a piece");
  }
}

}  // namespace isotok::fuzz

#include "unigram/substrings.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "unigram/stop.hpp"
#include "utf8.hpp"

namespace isotok::unigram {
namespace {

constexpr size_t kPrefetchDistance = 16;

struct Suffix {
  uint64_t key;  // its next few symbols, the first in the highest bits
  uint32_t position;
  uint32_t step;  // in Weights
};

// Walks the trie of one group's suffixes without building it: a node is a sorted range.
class Finder {
 public:
  Finder(std::span<const uint32_t> symbols, Weights weights, Search search, Substrings& found)
      : symbols_(symbols),
        weights_(weights),
        search_(search),
        bits_(std::bit_width(search.symbol_count)),
        per_key_(64 / bits_),
        found_(found) {}

  void search_group(std::span<uint32_t> positions, size_t offset) {
    offset_ = offset;
    suffixes_.clear();
    suffixes_.reserve(positions.size());
    const auto starts = weights_.starts;
    uint32_t step = 0;
    for (const uint32_t position : positions) {
      if (step + 1 < starts.size() && position >= starts[step + 1]) {
        step = std::ranges::upper_bound(starts, position) - starts.begin() - 1;
      }
      heed_stop(++steps_);
      suffixes_.push_back({0, position, step});
    }
    visit(0, positions.size(), 1, 0);
    std::ranges::transform(suffixes_, positions.begin(), &Suffix::position);
  }

 private:
  // The range shares `length` symbols, and its keys hold `unread` more.
  void visit(size_t first, size_t last, uint32_t length, uint32_t unread) {
    heed_stop(++steps_);
    int64_t count = 0;
    for (size_t i = first; i < last; ++i) count += weights_.values[suffixes_[i].step];
    if (count < search_.min_count || count * search_.max_length < search_.min_coverage) return;

    for (; length < search_.max_length; ++length, --unread) {
      if (unread == 0) {
        sort_by_next_symbols(first, last, length);
        unread = per_key_;
      }
      const uint64_t symbol = next_symbol(first, unread);
      if (symbol == kBreak || symbol != next_symbol(last - 1, unread)) break;
    }
    if (length > 1 && count * length >= search_.min_coverage) {
      found_.first.push_back(offset_ + first);
      found_.last.push_back(offset_ + last);
      found_.length.push_back(length);
      found_.count.push_back(count);
    }
    if (length == search_.max_length) return;

    for (size_t stop = first; first < last; first = stop) {
      const uint64_t symbol = next_symbol(first, unread);
      while (stop < last && next_symbol(stop, unread) == symbol) ++stop;
      if (symbol != kBreak) visit(first, stop, length + 1, unread - 1);
    }
  }

  uint64_t next_symbol(size_t i, uint32_t unread) const {
    return suffixes_[i].key >> (bits_ * (unread - 1)) & ((uint64_t{1} << bits_) - 1);
  }

  void sort_by_next_symbols(size_t first, size_t last, uint32_t skipped) {
    for (size_t i = first; i < last; ++i) {
      if (i + kPrefetchDistance < suffixes_.size()) {
        __builtin_prefetch(&symbols_[suffixes_[i + kPrefetchDistance].position] + skipped);
      }
      heed_stop(++steps_);
      const uint32_t* at = &symbols_[suffixes_[i].position + skipped];
      uint64_t key = 0;
      for (uint32_t k = 0; k < per_key_; ++k) {
        key = key << bits_ | *at;
        at += *at != kBreak;
      }
      suffixes_[i].key = key;
    }
    std::sort(suffixes_.begin() + first, suffixes_.begin() + last,
              [this](const Suffix& a, const Suffix& b) {
                heed_stop(++steps_);
                return a.key < b.key;
              });
  }

  const std::span<const uint32_t> symbols_;
  const Weights weights_;
  const Search search_;
  const uint32_t bits_, per_key_;
  Substrings& found_;
  std::vector<Suffix> suffixes_;
  size_t offset_ = 0;
  uint32_t steps_ = 0;
};

}  // namespace

Text to_symbols(Strings words, std::span<const uint32_t> symbol_of, bool byte_level) {
  Text text;
  text.symbols.reserve(words.bytes() + words.size);  // pages that stay untouched cost nothing
  text.starts.reserve(words.size + 1);
  text.starts.push_back(0);
  for (size_t word = 0; word < words.size; ++word) {
    for (const uint8_t *at = words.begin(word), *end = words.end(word); at < end;) {
      heed_stop(text.symbols.size());
      const Character character = byte_level ? Character{*at, 1} : read_character(at, end);
      text.symbols.push_back(character.code < symbol_of.size() ? symbol_of[character.code]
                                                               : kBreak);
      at += character.length;
    }
    text.symbols.push_back(kBreak);
    text.starts.push_back(text.symbols.size());
  }
  return text;
}

Suffixes group_suffixes(std::span<const uint32_t> symbols, size_t symbol_count) {
  Suffixes suffixes{std::vector<uint32_t>(symbols.size()), std::vector<int64_t>(symbol_count + 1)};
  for (const uint32_t symbol : symbols) ++suffixes.bounds[symbol + 1];
  std::partial_sum(suffixes.bounds.begin(), suffixes.bounds.end(), suffixes.bounds.begin());
  std::vector<int64_t> next = suffixes.bounds;
  for (size_t i = 0; i < symbols.size(); ++i) {
    heed_stop(i);
    suffixes.positions[next[symbols[i]]++] = i;
  }
  return suffixes;
}

Substrings find_substrings(std::span<const uint32_t> symbols, std::span<uint32_t> positions,
                           std::span<const int64_t> bounds, Weights weights, Search search) {
  Substrings found;
  Finder finder(symbols, weights, search, found);
  for (size_t group = 0; group + 1 < bounds.size(); ++group) {
    const size_t size = bounds[group + 1] - bounds[group];
    if (size > 0) finder.search_group(positions.subspan(bounds[group], size), bounds[group]);
  }
  return found;
}

std::vector<uint32_t> mark_longest(std::span<uint32_t> symbols, std::span<const uint32_t> positions,
                                   uint32_t symbol_count, std::span<const uint32_t> first,
                                   std::span<const uint32_t> last) {
  std::vector<uint32_t> prefixes(symbol_count + first.size(), kBreak);
  std::vector<uint32_t> open;  // the substrings whose ranges hold `i`, shortest first
  for (size_t i = 0, next = 0; i < positions.size(); ++i) {
    if (i + kPrefetchDistance < positions.size()) {
      __builtin_prefetch(&symbols[positions[i + kPrefetchDistance]]);
    }
    heed_stop(i);
    while (!open.empty() && last[open.back()] <= i) open.pop_back();
    uint32_t& longest = symbols[positions[i]];
    if (!open.empty()) longest = symbol_count + open.back();
    for (; next < first.size() && first[next] == i; ++next) {
      prefixes[symbol_count + next] = longest;
      longest = symbol_count + next;
      open.push_back(next);
    }
  }
  return prefixes;
}

}  // namespace isotok::unigram

#include "unigram/substrings.hpp"

#include <algorithm>
#include <bit>
#include <functional>
#include <numeric>

#include "stop.hpp"
#include "utf8.hpp"

namespace isotok::unigram {
namespace {

constexpr size_t kPrefetchDistance = 16;

struct Suffix {
  uint64_t key;  // its next few symbols, the first in the highest bits
  uint32_t position;
  uint32_t step;  // in Weights
};

// Writes the positions to `ordered`, stably by the symbol at each, and returns the groups' bounds.
template <class PositionAt>
std::vector<int64_t> order_by_symbol(std::span<const uint32_t> symbols, size_t symbol_count,
                                     PositionAt position_at, std::span<uint32_t> ordered) {
  std::vector<int64_t> bounds(symbol_count + 1);
  for (size_t i = 0; i < ordered.size(); ++i) {
    heed_stop(i + 1);
    ++bounds[symbols[position_at(i)] + 1];
  }
  std::partial_sum(bounds.begin(), bounds.end(), bounds.begin());
  std::vector<int64_t> next = bounds;
  for (size_t i = 0; i < ordered.size(); ++i) {
    heed_stop(i + 1);
    const size_t position = position_at(i);
    ordered[next[symbols[position]]++] = position;
  }
  return bounds;
}

// Keeps the `limit` substrings of highest coverage, the earlier on a tie. Returns the least kept.
int64_t keep_best(Substrings& found, size_t limit) {
  const auto coverage = [&](size_t i) { return found.count[i] * found.length[i]; };
  std::vector<int64_t> best(found.count.size());
  for (size_t i = 0; i < best.size(); ++i) best[i] = coverage(i);
  std::nth_element(best.begin(), best.begin() + (limit - 1), best.end(), std::greater());
  const int64_t least = best[limit - 1];
  auto equals_left = std::count(best.begin(), best.begin() + limit, least);

  const auto each_column = [&](auto&& change) {
    change(found.first), change(found.last), change(found.length), change(found.count);
  };
  for (size_t i = 0, kept = 0; kept < limit; ++i) {
    if (coverage(i) < least || (coverage(i) == least && equals_left-- <= 0)) continue;
    each_column([&](auto& column) { column[kept] = column[i]; });
    ++kept;
  }
  each_column([&](auto& column) { column.resize(limit); });
  return least;
}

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

  void search_groups(std::span<uint32_t> positions, size_t offset, std::span<const int64_t> bounds,
                     uint32_t length) {
    for (size_t group = 0; group + 1 < bounds.size(); ++group) {
      const size_t size = bounds[group + 1] - bounds[group];
      if (size > 0) search(positions.subspan(bounds[group], size), offset + bounds[group], length);
    }
  }

 private:
  // The suffixes are in text order, and share `length` symbols. If they do not fit the buffer, they
  // are first divided by their next symbol.
  void search(std::span<uint32_t> positions, size_t offset, uint32_t length) {
    if (positions.size() <= search_.buffer_size) return search_in_buffer(positions, offset, length);
    int64_t count = 0;
    for (uint32_t step = 0; const uint32_t position : positions) {
      count += weights_.values[step = step_at(position, step)];
    }
    if (is_too_rare(count)) return;
    if (length == search_.max_length) return report(offset, positions.size(), length, count);

    const auto bounds = order_by_symbol(
        symbols_.subspan(length), search_.symbol_count,
        [was = std::vector(positions.begin(), positions.end())](size_t i) { return was[i]; },
        positions);
    const uint32_t next = symbols_[positions.front() + length];
    if (next == kBreak || next != symbols_[positions.back() + length]) {
      report(offset, positions.size(), length, count);
    }
    search_groups(positions, offset, std::span(bounds).subspan(kBreak + 1), length + 1);
  }

  void search_in_buffer(std::span<uint32_t> positions, size_t offset, uint32_t length) {
    StopFlag::check();
    offset_ = offset;
    suffixes_.clear();
    suffixes_.reserve(positions.size());
    for (uint32_t step = 0; const uint32_t position : positions) {
      suffixes_.push_back({0, position, step = step_at(position, step)});
    }
    visit(0, positions.size(), length, 0);
    std::ranges::transform(suffixes_, positions.begin(), &Suffix::position);
  }

  uint32_t step_at(uint32_t position, uint32_t earlier_step) const {
    const auto starts = weights_.starts;
    if (earlier_step + 1 == starts.size() || position < starts[earlier_step + 1])
      return earlier_step;
    return std::ranges::upper_bound(starts, position) - starts.begin() - 1;
  }

  bool is_too_rare(int64_t count) const {
    return count < search_.min_count || count * search_.max_length < search_.min_coverage;
  }

  void report(size_t first, size_t size, uint32_t length, int64_t count) {
    if (length < 2 || count * length < search_.min_coverage) return;
    found_.first.push_back(first);
    found_.last.push_back(first + size);
    found_.length.push_back(length);
    found_.count.push_back(count);
    if (found_.count.size() >= 2 * search_.limit)
      search_.min_coverage = keep_best(found_, search_.limit) + 1;
  }

  // The range shares `length` symbols, and its keys hold `unread` more.
  void visit(size_t first, size_t last, uint32_t length, uint32_t unread) {
    int64_t count = 0;
    for (size_t i = first; i < last; ++i) count += weights_.values[suffixes_[i].step];
    if (is_too_rare(count)) return;

    for (; length < search_.max_length; ++length, --unread) {
      if (unread == 0) {
        sort_by_next_symbols(first, last, length);
        unread = per_key_;
      }
      const uint64_t symbol = next_symbol(first, unread);
      if (symbol == kBreak || symbol != next_symbol(last - 1, unread)) break;
    }
    report(offset_ + first, last - first, length, count);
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
      const uint32_t* at = &symbols_[suffixes_[i].position + skipped];
      uint64_t key = 0;
      for (uint32_t k = 0; k < per_key_; ++k) {
        key = key << bits_ | *at;
        at += *at != kBreak;
      }
      suffixes_[i].key = key;
    }
    std::sort(suffixes_.begin() + first, suffixes_.begin() + last,
              [](const Suffix& a, const Suffix& b) { return a.key < b.key; });
  }

  const std::span<const uint32_t> symbols_;
  const Weights weights_;
  Search search_;
  const uint32_t bits_, per_key_;
  Substrings& found_;
  std::vector<Suffix> suffixes_;
  size_t offset_ = 0;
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
  Suffixes suffixes{std::vector<uint32_t>(symbols.size()), {}};
  const auto all = [](size_t i) { return i; };
  suffixes.bounds = order_by_symbol(symbols, symbol_count, all, suffixes.positions);
  return suffixes;
}

Substrings find_substrings(std::span<const uint32_t> symbols, std::span<uint32_t> positions,
                           std::span<const int64_t> bounds, Weights weights, Search search) {
  Substrings found;
  Finder(symbols, weights, search, found).search_groups(positions, 0, bounds, 1);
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

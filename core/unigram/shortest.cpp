#include "unigram/shortest.hpp"

#include <algorithm>

#include "stop.hpp"

namespace isotok::unigram {
namespace {

// More pieces than any word has. A position inside a character is never reached.
constexpr int64_t kUnreachable = int64_t{1} << 40;

}  // namespace

struct ShortestCuts::Position {
  int64_t before, after;  // the fewest pieces up to here, and from here on
  uint32_t chain;         // the kept pieces that start here
  uint32_t end;           // where the first piece of the best cut from here ends
  int64_t detour;         // the fewest pieces in the whole word without that one
};

void match_longest(const text::BackwardMatcher& pieces, Strings words,
                   std::span<uint32_t> longest) {
  std::vector<text::BackwardMatcher::Found> found;
  size_t written = 0;
  for (size_t word = 0; word < words.size; ++word) {
    for (const uint8_t* at = words.begin(word); at < words.end(word); at += found.size()) {
      pieces.find(at, words.end(word), found);
      if (found.empty()) found.emplace_back();  // There are no pieces at all.
      for (const auto& each : found) {
        heed_stop(written);
        longest[written++] = std::max(each.token, 0);
      }
    }
  }
}

ShortestCuts::ShortestCuts(std::span<const uint32_t> prefixes, std::span<const uint32_t> lengths,
                           std::span<const uint8_t> kept)
    : pieces_(prefixes.size()), chain_of_(prefixes.size()) {
  for (size_t id = 0; id < pieces_.size(); ++id) {
    pieces_[id] = {prefixes[id], lengths[id]};
    uint32_t next = chain_of_[id] = chain_of_[prefixes[id]];
    if (!kept[id]) continue;
    Chain chain{{static_cast<uint16_t>(lengths[id])}, next, 0};
    for (size_t place = 1; place < 4 && next != 0; ++place, next = chains_[next].second) {
      chain.lengths[place] = chains_[next].lengths[0];
    }
    chain.fifth = next;
    chain_of_[id] = static_cast<uint32_t>(chains_.size());
    chains_.push_back(chain);
  }
}

// Visits the lengths of the kept pieces in a chain. It may also visit some zeros.
template <class Visit>
void ShortestCuts::for_each_length(uint32_t chain, Visit visit) const {
  do {
    for (const uint32_t length : chains_[chain].lengths) visit(length);
    chain = chains_[chain].fifth;
  } while (chain != 0);
}

void ShortestCuts::add_losses(MatchedWords words, std::span<int64_t> totals) const {
  std::vector<Position> at;
  for (size_t row = 0; row < words.weights.size(); ++row) {
    const auto size = static_cast<uint32_t>(words.starts[row + 1] - words.starts[row]);
    cut(words.longest.subspan(words.starts[row], size), at);
    find_detours(at.data(), size);
    for (uint32_t i = 0; i < size; i = at[i].end) {
      size_t used = at[i].chain;
      while (i + chains_[used].lengths[0] != at[i].end) used = chains_[used].second;
      const int64_t extra = at[i].detour < kUnreachable ? at[i].detour - at[0].after : 0;
      totals[2 * used] += words.weights[row];
      totals[2 * used + 1] += words.weights[row] * extra;
    }
  }
}

void ShortestCuts::add_gains(MatchedWords words, std::span<int64_t> totals) const {
  std::vector<Position> at;
  for (size_t row = 0; row < words.weights.size(); ++row) {
    const auto size = static_cast<uint32_t>(words.starts[row + 1] - words.starts[row]);
    const auto longest = words.longest.subspan(words.starts[row], size);
    cut(longest, at);
    for (uint32_t i = 0; i < size; ++i) {
      heed_stop(i);
      const int64_t through = at[i].before + 1;
      for_each_length(at[i].chain, [&](uint32_t length) {
        at[i + length].before = std::min(at[i + length].before, through);
      });
      for (uint32_t id = longest[i]; id != 0; id = pieces_[id].prefix) {
        const int64_t saved = at[0].after - through - at[i + pieces_[id].length].after;
        if (saved > 0) totals[id] += words.weights[row] * saved;
      }
    }
  }
}

// Finds the best segmentation. It fills in every field of `positions` but `before` and `detour`.
void ShortestCuts::cut(std::span<const uint32_t> longest, std::vector<Position>& positions) const {
  const auto size = static_cast<uint32_t>(longest.size());
  if (positions.size() <= size) positions.resize(size + 1);
  Position* const at = positions.data();
  at[size] = {kUnreachable, 0, 0, size + 1, kUnreachable};
  for (uint32_t i = size; i-- > 0;) {
    heed_stop(i);
    at[i] = {kUnreachable, kUnreachable, chain_of_[longest[i]], 0, kUnreachable};
    // One number holds the count and then the length, so that the best is found without a branch.
    int64_t best = kUnreachable << 16;
    for_each_length(at[i].chain, [&](uint32_t length) {
      best = std::min(best, at[i + length].after << 16 | (length ^ 0xFFFF));
    });
    at[i].after = (best >> 16) + 1;
    at[i].end = i + static_cast<uint32_t>(~best & 0xFFFF);
  }
  at[0].before = 0;
}

// A cut that lacks a piece either has a boundary inside it, or has a longer piece that contains it.
void ShortestCuts::find_detours(Position* at, uint32_t size) const {
  for (uint32_t i = 0, start = 0, end = 0; i < size; ++i) {
    heed_stop(i);
    const bool is_start = i == end;
    start = is_start ? i : start;
    end = at[start].end;
    const int64_t through = at[i].before + 1;
    const int64_t inside = at[i].before + at[i].after + (is_start ? kUnreachable : 0);
    at[start].detour = std::min(at[start].detour, inside);
    for_each_length(at[i].chain, [&](uint32_t length) {
      at[i + length].before = std::min(at[i + length].before, through);
    });

    const uint32_t least_reach = std::min(at[end].end, is_start ? end + 1 : ~uint32_t{0});
    for (uint32_t id = at[i].chain; i + chains_[id].lengths[0] >= least_reach;
         id = chains_[id].second) {
      const uint32_t reach = i + chains_[id].lengths[0];
      for (uint32_t inner = is_start ? start : end; at[inner].end <= reach; inner = at[inner].end) {
        at[inner].detour = std::min(at[inner].detour, through + at[reach].after);
      }
    }
  }
}

}  // namespace isotok::unigram

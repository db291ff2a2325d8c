// A slower merger for when a merge may make a token that is already in use.
#pragma once

#include <algorithm>
#include <map>
#include <unordered_map>
#include <vector>

#include "merge/merger.hpp"
#include "merge/symbols.hpp"
#include "stop.hpp"

namespace isotok {

// It copies two quirks of `tokenizers` that show in the result. Each merge that adds to a pair
// queues that pair once more, with only the words of that merge. And a merged pair keeps its count.
class WordMerger final : public Merger {
 public:
  WordMerger(const Symbols<uint32_t>& symbols, const TieOrder& order)
      : worse_{order}, total_(symbols.total) {
    for (uint32_t start = 1, stop = 1; start < symbols.size; start = ++stop) {
      while (symbols.slots[stop] != symbols.separator) ++stop;
      words_.push_back(
          {{&symbols.slots[start], &symbols.slots[stop]}, symbols.weights.run_at(start).weight});
    }
  }

  // The floor can only be set once.
  void index(uint64_t floor) override {
    if (floor_) throw std::logic_error("already indexed");
    floor_ = std::max<uint64_t>(floor, 1);
    for (uint32_t row = 0; row < words_.size(); ++row) {
      heed_stop(row);
      const auto& tokens = words_[row].tokens;
      for (size_t i = 1; i < tokens.size(); ++i) gain({tokens[i - 1], tokens[i]}, row);
    }
    queue_gains();
  }

  std::optional<Candidate> pop() override {
    while (!heap_.empty()) {
      std::pop_heap(heap_.begin(), heap_.end(), worse_);
      popped_ = std::move(heap_.back());
      heap_.pop_back();
      if (popped_.count == counts_[key(popped_.pair)]) {
        return popped_.count >= floor_ ? std::optional<Candidate>(popped_) : std::nullopt;
      }
      queue(popped_.pair, std::move(popped_.rows));
    }
    return std::nullopt;
  }

  void put_back() override { queue(popped_.pair, std::move(popped_.rows)); }

  void merge(Pair pair, uint32_t token) override {
    if (pair != popped_.pair) throw std::logic_error("only the last pair popped can be merged");
    for (const uint32_t row : std::exchange(popped_.rows, {})) {
      auto& [tokens, count] = words_[row];
      size_t kept = 0;
      for (size_t i = 0; i < tokens.size(); ++i) {
        if (i + 1 == tokens.size() || Pair{tokens[i], tokens[i + 1]} != pair) {
          tokens[kept++] = tokens[i];
          continue;
        }
        if (kept) {
          counts_[key({tokens[kept - 1], pair.left})] -= count;
          gain({tokens[kept - 1], token}, row);
        }
        if (++i + 1 < tokens.size()) {
          counts_[key({pair.right, tokens[i + 1]})] -= count;
          gain({token, tokens[i + 1]}, row);
        }
        tokens[kept++] = token;
        total_ -= count;
      }
      tokens.resize(kept);
    }
    queue_gains();
  }

  uint64_t total() const override { return total_; }

 private:
  struct Word {
    std::vector<uint32_t> tokens;
    uint64_t count;
  };
  struct Entry : Candidate {
    std::vector<uint32_t> rows;
  };

  static uint64_t key(Pair pair) { return uint64_t{pair.left} << 32 | pair.right; }

  void gain(Pair pair, uint32_t row) {
    counts_[key(pair)] += words_[row].count;
    auto& rows = gains_[key(pair)];
    if (rows.empty() || rows.back() != row) rows.push_back(row);
  }

  void queue(Pair pair, std::vector<uint32_t> rows) {
    heap_.push_back({{counts_[key(pair)], pair}, std::move(rows)});
    std::push_heap(heap_.begin(), heap_.end(), worse_);
  }

  void queue_gains() {
    for (auto& [both, rows] : std::exchange(gains_, {})) {
      if (counts_[both]) queue({uint32_t(both >> 32), uint32_t(both)}, std::move(rows));
    }
  }

  Worse worse_;
  std::vector<Word> words_;
  std::unordered_map<uint64_t, uint64_t> counts_;
  std::map<uint64_t, std::vector<uint32_t>> gains_;
  std::vector<Entry> heap_;
  Entry popped_{};
  uint64_t floor_ = 0, total_;
};

}  // namespace isotok

// Slower merging, for when a merge may make a token that is already in use.
//
// It copies two quirks of `tokenizers` that show in the result. Each merge that adds to a pair
// queues that pair once more, with only the words of that merge. And a merged pair keeps its count.
//
// A step is the indexing or one merge, and takes a round. A request to merge has the pair, the
// token, and the step that queued the pair. A report has the occurrences that were replaced, and
// then pairs, each with what it gained and lost.
#pragma once

#include <algorithm>
#include <map>
#include <unordered_map>
#include <vector>

#include "merge/merger.hpp"
#include "merge/symbols.hpp"
#include "stop.hpp"

namespace isotok {

struct Change {
  uint64_t gained = 0, lost = 0;
};

inline uint64_t key_of(Pair pair) { return uint64_t{pair.left} << 32 | pair.right; }
inline Pair pair_of(uint64_t key) { return {uint32_t(key >> 32), uint32_t(key)}; }

class ReusingShard {
 public:
  template <class Symbol>
  explicit ReusingShard(const Symbols<Symbol>& symbols) {
    for (uint32_t start = 1, stop = 1; start < symbols.size; start = ++stop) {
      while (symbols.slots[stop] != symbols.separator) ++stop;
      words_.push_back(
          {{&symbols.slots[start], &symbols.slots[stop]}, symbols.weights.run_at(start).weight});
    }
  }

  void answer(uint64_t kind, Reader request, Message& report) {
    rows_.emplace_back();
    report.put(kind == kMerge ? merge(request) : index());
    for (const auto& [key, change] : std::exchange(changes_, {})) {
      report.put(pair_of(key));
      report.put(change.gained);
      report.put(change.lost);
    }
  }

 private:
  struct Word {
    std::vector<uint32_t> tokens;
    uint64_t count;
  };

  uint64_t index() {
    for (uint32_t row = 0; row < words_.size(); ++row) {
      heed_stop(row);
      const auto& tokens = words_[row].tokens;
      for (size_t i = 1; i < tokens.size(); ++i) gain({tokens[i - 1], tokens[i]}, row);
    }
    return 0;
  }

  uint64_t merge(Reader request) {
    const Pair pair = request.pair();
    const uint32_t token = request.number();
    const auto queued = rows_.at(request.number()).extract(key_of(pair));
    if (!queued) return 0;
    uint64_t replaced = 0;
    for (const uint32_t row : queued.mapped()) {
      auto& [tokens, count] = words_[row];
      size_t kept = 0;
      for (size_t i = 0; i < tokens.size(); ++i) {
        if (i + 1 == tokens.size() || Pair{tokens[i], tokens[i + 1]} != pair) {
          tokens[kept++] = tokens[i];
          continue;
        }
        if (kept) {
          changes_[key_of({tokens[kept - 1], pair.left})].lost += count;
          gain({tokens[kept - 1], token}, row);
        }
        if (++i + 1 < tokens.size()) {
          changes_[key_of({pair.right, tokens[i + 1]})].lost += count;
          gain({token, tokens[i + 1]}, row);
        }
        tokens[kept++] = token;
        replaced += count;
      }
      tokens.resize(kept);
    }
    return replaced;
  }

  void gain(Pair pair, uint32_t row) {
    changes_[key_of(pair)].gained += words_[row].count;
    auto& rows = rows_.back()[key_of(pair)];
    if (rows.empty() || rows.back() != row) rows.push_back(row);
  }

  std::vector<Word> words_;
  std::vector<std::map<uint64_t, std::vector<uint32_t>>> rows_;  // by step, and by pair gained
  std::unordered_map<uint64_t, Change> changes_;
};

class ReusingMerger final : public Merger {
 public:
  ReusingMerger(Exchange exchange, const TieOrder& order)
      : Merger(std::move(exchange)), worse_{order} {}

  // The floor can only be set once.
  void index(uint64_t floor) override {
    if (floor_) throw std::logic_error("already indexed");
    floor_ = std::max<uint64_t>(floor, 1);
    take_step({{kIndex}});
  }

  std::optional<Candidate> pop() override {
    while (!heap_.empty()) {
      std::pop_heap(heap_.begin(), heap_.end(), worse_);
      popped_ = heap_.back();
      heap_.pop_back();
      if (popped_.count == counts_[key_of(popped_.pair)]) {
        return popped_.count >= floor_ ? std::optional<Candidate>(popped_) : std::nullopt;
      }
      put_back();
    }
    return std::nullopt;
  }

  void put_back() override { queue(popped_.pair, popped_.step); }

  void merge(Pair pair, uint32_t token) override {
    if (pair != popped_.pair) throw std::logic_error("only the last pair popped can be merged");
    take_step({{kMerge, pair.left, pair.right, token, popped_.step}});
  }

 private:
  struct Entry : Candidate {
    uint32_t step;
  };

  void queue(Pair pair, uint32_t step) {
    heap_.push_back({{counts_[key_of(pair)], pair}, step});
    std::push_heap(heap_.begin(), heap_.end(), worse_);
  }

  void take_step(const Message& request) {
    std::map<uint64_t, Change> changes;  // in order, so that the heap does not depend on the shards
    for (Reader& report : ask(request)) {
      total_ -= report.number();
      while (!report.done()) {
        Change& change = changes[key_of(report.pair())];
        change.gained += report.number();
        change.lost += report.number();
      }
    }
    for (const auto& [key, change] : changes) {
      const uint64_t count = counts_[key] += change.gained - change.lost;
      if (change.gained && count) queue(pair_of(key), steps_);
    }
    ++steps_;
  }

  Worse worse_;
  std::unordered_map<uint64_t, uint64_t> counts_;
  std::vector<Entry> heap_;
  Entry popped_{};
  uint64_t floor_ = 0;
  uint32_t steps_ = 0;
};

}  // namespace isotok

// Each thread has words of its own, so that the threads synchronize only once in a round.

#include "merge/table_shard.hpp"

#include "crew.hpp"
#include "merge/symbol_shard.hpp"

namespace isotok {
namespace {

constexpr size_t kStripesPerThread = 8;

size_t threads_for(const TableShard::Setup& setup) {
  // More threads do not pay, since the merger reads all their reports on a single thread.
  constexpr size_t kMost = 32;
  // A thread's tables take about 170 bytes for each token, which must stay small beside its words.
  const size_t affordable = 2 + setup.most_symbols / (64 * (size_t{setup.capacity} + 1));
  const size_t busy = setup.most_symbols / setup.symbols_per_thread;
  return std::max<size_t>(std::min({setup.threads, kMost, affordable, busy}), 1);
}

template <class Symbol>
class ThreadedShard final : public TableShard {
 public:
  explicit ThreadedShard(const Setup& setup)
      : stripe_(setup.symbols_per_thread / kStripesPerThread + 1),
        crew_(threads_for(setup)),
        loads_(crew_.size()),
        reports_(crew_.size()) {
    if (setup.most_symbols >= UINT32_MAX) throw std::length_error("2^32 symbols or more");
    Setup own = setup;
    own.most_symbols = setup.most_symbols / crew_.size() + 4 * stripe_;
    for (size_t i = 0; i < crew_.size(); ++i) parts_.push_back(std::make_unique<Part>(own));
  }

  void add_words(Strings words, std::span<const uint64_t> counts, UnitTokens units) override {
    const std::optional<ByteTokens> of_bytes = units.by_byte_alone();
    deal({words.offsets, words.size + 1}, [&](Part& part, size_t start, size_t rows) {
      const Strings stripe{words.offsets + start, words.data, rows};
      const auto own = counts.subspan(start, rows);
      of_bytes ? part.add_bytes(stripe, own, *of_bytes) : part.add_words(stripe, own, units);
    });
  }

  void add_ids(std::span<const uint32_t> ids, std::span<const int64_t> first,
               std::span<const uint64_t> counts) override {
    deal(first, [&](Part& part, size_t start, size_t rows) {
      part.add_ids(ids, first.subspan(start, rows + 1), counts.subspan(start, rows));
    });
  }

  void replay(std::span<const Pair> merges) override {
    if (!merges.empty()) crew_.run(parts_.size(), [&](size_t i) { parts_[i]->replay(merges); });
  }

  void answer(Reader request, Message& report) override {
    if (Reader rest = request; rest.number() == kSurvey) return report.put(survey(rest));
    crew_.run(parts_.size(), [&](size_t i) {
      reports_[i].message.words.clear();
      parts_[i]->answer(request, reports_[i].message);
    });
    for (const Report& own : reports_) report.put(own.message);
  }

  Symbols<uint32_t> take_words(uint32_t capacity) override {
    crew_.run(parts_.size(), [&](size_t i) { parts_[i]->compacted(); });
    size_t symbols = 0;
    for (const auto& part : parts_) symbols += part->size();
    Symbols<uint32_t> words(symbols, capacity);
    for (auto& part : std::exchange(parts_, {})) words.append(std::exchange(part, {})->compacted());
    return words;
  }

 private:
  using Part = SymbolShard<Symbol>;

  struct alignas(64) Report {
    Message message;
  };

  // The pairs that reach the floor in the words of all threads together.
  Message survey(Reader request) {
    const uint64_t tokens = request.number(), floor = request.number();
    std::vector<Indexer<Symbol>*> indexers(parts_.size());
    crew_.run(parts_.size(), [&](size_t i) { indexers[i] = &parts_[i]->start_afresh(tokens); });
    std::shared_ptr<Sieve> sieve;
    if (floor > 1 && !std::ranges::all_of(indexers, &Indexer<Symbol>::is_complete)) {
      size_t symbols = 2;
      for (const auto& part : parts_) symbols += part->size();
      sieve = std::make_shared<Sieve>(symbols, floor);
      crew_.run(parts_.size(), [&](size_t i) { indexers[i]->sift(*sieve); });
    }
    crew_.run(parts_.size(), [&](size_t i) { indexers[i]->tally_passing(sieve); });
    crew_.run(parts_.size(), [&](size_t own) {
      Message& found = reports_[own].message = {};
      indexers[own]->each_pair([&](Pair pair) {
        uint64_t count = 0;
        for (size_t i = 0; i < indexers.size(); ++i) {
          count += indexers[i]->find(pair).count;
          if (i < own && count) return;  // The first thread that has the pair reports it.
        }
        if (count >= floor) found.put(pair);
      });
    });
    Message all;
    for (const Report& own : reports_) {
      all.words.insert(all.words.end(), own.message.words.begin(), own.message.words.end());
    }
    return all;
  }

  // Deals words out to the threads. Sorted words come script by script, so each thread gets many
  // short stripes of the table. Word i has the units from first[i] to first[i + 1].
  template <class Add>
  void deal(std::span<const int64_t> first, Add add) {
    std::vector<std::vector<std::pair<size_t, size_t>>> stripes(parts_.size());
    for (size_t start = 0, rows = first.size() - 1; start < rows;) {
      const auto ends = first.subspan(start + 1, std::min(rows - start, stripe_) - 1);
      const size_t size =
          1 + std::lower_bound(ends.begin(), ends.end(), first[start] + int64_t(stripe_)) -
          ends.begin();
      const auto lightest = std::min_element(loads_.begin(), loads_.end());
      *lightest += first[start + size] - first[start] + size;
      stripes[lightest - loads_.begin()].emplace_back(start, size);
      start += size;
    }
    crew_.run(parts_.size(), [&](size_t i) {
      parts_[i]->reserve(loads_[i]);
      for (size_t done = 0; const auto& [start, rows] : stripes[i]) {
        if (++done % 1024 == 0) StopFlag::check();
        add(*parts_[i], start, rows);
      }
    });
  }

  size_t stripe_;
  Crew crew_;
  std::vector<size_t> loads_;  // by thread, a bound on its symbols
  std::vector<Report> reports_;
  std::vector<std::unique_ptr<Part>> parts_;
};

}  // namespace

// Symbols are as narrow as the ids allow, since fetching them is most of the work.
std::unique_ptr<TableShard> TableShard::make(const Setup& setup) {
  if (setup.capacity <= UINT16_MAX) return std::make_unique<ThreadedShard<uint16_t>>(setup);
  return std::make_unique<ThreadedShard<uint32_t>>(setup);
}

}  // namespace isotok

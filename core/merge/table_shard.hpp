// A table shard holds some words of a word table, as tokens. It answers a merger's requests, and
// decides nothing.
#pragma once

#include <memory>
#include <span>

#include "merge/message.hpp"
#include "merge/symbols.hpp"
#include "merge/units.hpp"

namespace isotok {

class TableShard {
 public:
  struct Setup {
    size_t most_symbols;  // the bytes of all words to come, plus one for each word
    uint32_t tokens;      // above every id that the words start with
    uint32_t capacity;    // above every id to come
    size_t threads;
    bool reuses_tokens = false;           // see ReusingMerger
    size_t symbols_per_thread = 1 << 14;  // the fewest symbols that are worth a thread
  };

  static std::unique_ptr<TableShard> make(const Setup& setup);
  virtual ~TableShard() = default;

  // All words are added before anything else is done.
  virtual void add_words(Strings words, std::span<const uint64_t> counts, UnitTokens units) = 0;
  // Word i is ids[first[i], first[i + 1]). An id from `tokens` up joins no pair.
  virtual void add_ids(std::span<const uint32_t> ids, std::span<const int64_t> first,
                       std::span<const uint64_t> counts) = 0;
  // Applies merges that are known already, with no merger. Their ids follow on from `tokens`.
  virtual void replay(std::span<const Pair> merges) = 0;
  // Carries out a request. The report is one message for each thread, or just one for a survey.
  virtual void answer(Reader request, Message& report) = 0;
  // Empties the shard, and returns its words with one slot for each token. `capacity` is above
  // every id to come, and at least the shard's own.
  virtual Symbols<uint32_t> take_words(uint32_t capacity) = 0;
};

// The exchange with a single shard in this process. The shard must outlive the exchange.
inline Exchange directly(TableShard& shard) {
  return [&shard](const Message& request, std::vector<Message>& reports) {
    reports.resize(1);
    reports[0].words.clear();
    shard.answer(Reader(request.words), reports[0]);
  };
}

}  // namespace isotok

// Scanners for splits with a large count, such as \p{N}{1,510}, which no small automaton can keep.
#pragma once

#include <optional>
#include <vector>

#include "scan/scanner.hpp"
#include "text/character_set.hpp"

namespace isotok::text {

// Splits each word of one scanner with another. It is slow, since each word gets its own batch.
class ScannerPair final : public Scanner {
 public:
  // Both must outlive this.
  ScannerPair(const Scanner& outer, const Scanner& inner) : outer_(outer), inner_(inner) {}

  void scan(Cursor& cursor, WordBatch& batch) const override {
    if (!cursor.read_ahead) cursor.read_ahead = std::make_unique<Words>(cursor.texts);
    Words& own = static_cast<Words&>(*cursor.read_ahead);
    batch.size = 0;  // A call that only moves on gives no words.
    if (own.inner && own.inner->more()) return inner_.scan(*own.inner, batch);
    if (own.taken < own.words.size) {
      own.offsets[1] = own.words.ends[own.taken] - own.words.begins[own.taken];
      own.inner.emplace(Strings{own.offsets, own.words.begins[own.taken++], 1});
    } else if (own.outer.more()) {
      outer_.scan(own.outer, own.words);
      own.taken = 0;
    } else {
      cursor.at = cursor.column_end();
    }
  }

 private:
  struct Words final : ReadAhead {
    explicit Words(Strings texts) : outer(texts) {}

    Cursor outer;
    WordBatch words;
    size_t taken = 0;
    int64_t offsets[2] = {};  // of the word that `inner` is in
    std::optional<Cursor> inner;
  };

  const Scanner &outer_, &inner_;
};

// Gives rows to a fast scanner, unless they have a run of characters that is too long for it.
class LongRunScanner final : public Scanner {
 public:
  struct Limit {
    CharacterSet members;
    ptrdiff_t bytes;  // at least 1
  };

  // Both scanners must outlive this.
  LongRunScanner(const Scanner& fast, const Scanner& exact, std::vector<Limit> limits)
      : fast_(fast), exact_(exact), limits_(std::move(limits)) {}

  std::string_view instruction_set() const override { return fast_.instruction_set(); }

  void scan(Cursor& cursor, WordBatch& batch) const override {
    if (!cursor.read_ahead) cursor.read_ahead = next_rows(cursor.texts, cursor.row);
    Rows& rows = static_cast<Rows&>(*cursor.read_ahead);
    rows.scanner.scan(rows.cursor, batch);
    if (rows.cursor.more()) return;
    cursor.at = rows.cursor.column_end();
    cursor.read_ahead.reset();
  }

 private:
  // Neighbouring rows, and the scanner that is right for them.
  struct Rows final : ReadAhead {
    Rows(Strings texts, const Scanner& chosen) : cursor(texts), scanner(chosen) {}

    Cursor cursor;
    const Scanner& scanner;
  };

  std::unique_ptr<Rows> next_rows(Strings texts, size_t first) const {
    size_t stop = first;
    while (stop < texts.size && !has_long_run(texts.begin(stop), texts.end(stop))) ++stop;
    const Strings rows{texts.offsets + first, texts.data, std::max<size_t>(stop - first, 1)};
    return std::make_unique<Rows>(rows, stop > first ? fast_ : exact_);
  }

  // A run that is longer than a limit covers a multiple of the limit, so only those are tried.
  bool has_long_run(const uint8_t* begin, const uint8_t* end) const {
    for (const auto& [members, bytes] : limits_) {
      for (ptrdiff_t place = bytes; place < end - begin; place += bytes) {
        const uint8_t* const at = step_back(begin, begin + place + 1);
        if (members.skip(at, end) - members.skip_back(begin, at) > bytes) return true;
      }
    }
    return false;
  }

  const Scanner &fast_, &exact_;
  std::vector<Limit> limits_;
};

}  // namespace isotok::text

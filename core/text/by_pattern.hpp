// Splitting and replacing at the matches of a pattern.
#pragma once

#include <string>

#include "scan/scanner.hpp"
#include "text/matcher.hpp"
#include "text/rewriter.hpp"

namespace isotok::text {

// The words are the matches, the stretches between them, or both. No match may be empty.
class PatternScanner final : public Scanner {
 public:
  PatternScanner(Matcher matcher, bool keeps_matches, bool keeps_rest)
      : matcher_(std::move(matcher)), keeps_matches_(keeps_matches), keeps_rest_(keeps_rest) {}

  void scan(Cursor& cursor, WordBatch& batch) const override {
    batch.ends = batch.own_ends;
    batch.size = 0;
    const auto add = [&batch](const uint8_t* begin, const uint8_t* end, bool is_kept) {
      batch.begins[batch.size] = begin;
      batch.own_ends[batch.size] = end;
      batch.size += is_kept && begin < end;
    };
    Matcher::Search search(matcher_);
    while (batch.size < WordBatch::kTarget && cursor.more()) {
      const uint8_t* const end = cursor.row_end();
      search.open(cursor.texts.begin(cursor.row), end, cursor.at);
      while (batch.size < WordBatch::kTarget && cursor.at < end) {
        const Matcher::Span match = search.next().value_or(Matcher::Span{end, end});
        add(cursor.at, match.begin, keeps_rest_);
        add(match.begin, match.end, keeps_matches_);
        cursor.at = match.end;
      }
    }
  }

 private:
  Matcher matcher_;
  bool keeps_matches_, keeps_rest_;
};

class Replacer final : public Rewriter {
 public:
  Replacer(Matcher matcher, std::string content)
      : matcher_(std::move(matcher)), content_(std::move(content)) {}

 private:
  void rewrite(const uint8_t* begin, const uint8_t* end, Output& output) const override {
    Matcher::Search search(matcher_);
    search.open(begin, end, begin);
    const uint8_t* done = begin;
    while (const auto match = search.next()) {
      output.keep(done, match->begin);
      done = match->end;
      // As in `tokenizers`, the whole replacement is aligned to the match's last character.
      output.skip_to(done > begin ? step_back(begin, done) : begin);
      output.put(content_, 1);
      output.skip_to(done);
    }
    output.keep(done, end);
  }

  Matcher matcher_;
  std::string content_;
};

}  // namespace isotok::text

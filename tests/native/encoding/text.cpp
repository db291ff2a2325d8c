// Rewriters, scanners and matchers. Their tables have a row for every code point, so each round
// builds only one of them.
#include <algorithm>
#include <memory>

#include "fuzz.hpp"
#include "text/by_pattern.hpp"
#include "text/byte_map.hpp"
#include "text/character_map.hpp"
#include "text/edges.hpp"
#include "text/grapheme_map.hpp"
#include "text/long_runs.hpp"
#include "text/normal_form.hpp"
#include "text/token_matcher.hpp"

namespace isotok::fuzz {
namespace {

using namespace text;

const Words kAlphabet = {"a",      "b",      " ",      "\r",     "\n",     "é",  "e",  "\u0301",
                         "\u0323", "\u1100", "\u1161", "\u11a8", "\u200d", "각", "😀", {'\0'}};
constexpr size_t kRows = 8;
constexpr bool kNoneExempt[kRows] = {};

uint32_t random_code() { return character_at(kAlphabet[below(kAlphabet.size())], 0).code; }

std::vector<uint32_t> random_ranges() {
  std::vector<uint32_t> ranges;
  for (size_t left = below(4); left; --left) ranges.insert(ranges.end(), 2, random_code());
  return ranges;
}

OwnedStrings random_column(size_t rows, size_t most) {
  Words texts(rows);
  for (std::string& text : texts) text = random_text(kAlphabet, most);
  return column_of(texts);
}

OwnedStrings random_texts() { return random_column(kRows, below(8) ? 30 : 200); }

// Alignment changes no byte, and gives each byte a source within its own text.
void check_rewriter(const Rewriter& rewriter) {
  const OwnedStrings texts = random_texts();
  const Output plain = rewriter.rewrite_all(texts.view(), kNoneExempt, false);
  const Output aligned = rewriter.rewrite_all(texts.view(), kNoneExempt, true);
  expect(plain.texts.data == aligned.texts.data, "the same bytes when aligned");
  expect(plain.texts.offsets == aligned.texts.offsets, "the same rows when aligned");
  expect(aligned.sources.size() == aligned.texts.data.size(), "a source for each byte");
  for (size_t row = 0; row < kRows; ++row) {
    for (auto at = aligned.texts.offsets[row]; at < aligned.texts.offsets[row + 1]; ++at) {
      const int64_t source = aligned.sources[at];
      expect(texts.offsets[row] <= source && source < texts.offsets[row + 1], "a byte's source");
    }
  }
}

void check_scanner(const Scanner& scanner, bool keeps_all) {
  const OwnedStrings texts = random_texts();
  const uint8_t* done = texts.view().begin(0);
  WordBatch batch;
  for (Cursor cursor(texts.view()); cursor.more();) {
    scanner.scan(cursor, batch);
    for (size_t i = 0; i < batch.size; done = batch.ends[i++]) {
      expect(keeps_all ? batch.begins[i] == done : batch.begins[i] >= done, "words in order");
      expect(batch.begins[i] < batch.ends[i] && !is_continuation(*batch.begins[i]), "a word");
    }
  }
  expect(!keeps_all || done == texts.view().begin(kRows), "all text is in a word");
}

constexpr uint32_t kSets = 4, kWidth = 5;

// Appends the shapes that Python compiles: sets, repeats, choices, atomic groups and looks.
void append_random(std::vector<Instruction>& program, int depth) {
  const auto here = [&] { return static_cast<uint32_t>(program.size()); };
  for (size_t left = below(3); left; --left) {
    const uint32_t start = here(), set = 1 + below(kSets - 1), least = below(3);
    const auto op = static_cast<Op>(1 + below(depth ? 8 : 3));
    if (op == Op::kJump) continue;
    const uint32_t most = below(2) ? UINT32_MAX : least + 1 + below(3);
    const uint32_t backward = op > Op::kAtomic && below(2);
    program.push_back({op, set, 0, least, most, backward});
    if (op < Op::kTry) continue;
    append_random(program, depth - 1);
    const uint32_t last = here();
    program.push_back({op == Op::kTry ? Op::kJump : Op::kAccept, 0, 0, 0, 0, 0});
    program[start].target = here();
    if (op != Op::kTry) continue;
    append_random(program, depth - 1);
    program[last].target = here();
  }
}

Matcher random_matcher(bool may_be_empty) {
  std::vector<uint16_t> classes(kCodePoints);
  for (size_t left = 12; left; --left) classes[random_code()] = below(kWidth - 1);
  bool members[kSets * kWidth];
  for (size_t i = 0; i < std::size(members); ++i) {
    members[i] = i < kWidth || (i % kWidth != kWidth - 1 && below(2));
  }
  std::vector<Instruction> program;
  if (!may_be_empty) program.push_back({Op::kOne, 1, 0, 0, 0, 0});
  append_random(program, 1);
  program.push_back({Op::kAccept, 0, 0, 0, 0, 0});
  return Matcher(std::move(program), classes, members, kWidth, "too many steps");
}

// A character map comes from a user's file, so its units may point anywhere.
void check_grapheme_map() {
  std::vector<uint32_t> trie(1 + below(600));
  for (size_t slot = 0; slot < trie.size(); ++slot) {
    const uint32_t offset = below(8) ? slot & 255 : below(1 << 22);
    trie[slot] = below(4) ? offset << 10 | below(4) << 8 | (slot & 255) : below(16);
  }
  trie[0] = below(8) ? 0 : below(UINT32_MAX);
  std::vector<uint16_t> traits(kCodePoints);
  for (size_t left = 12; left; --left) traits[random_code()] = below(1 << 14) & below(1 << 14);
  const GraphemeMap map(trie, random_text(kAlphabet, 8), traits);
  check_rewriter(map);
  const std::string text = random_text(kAlphabet, 2);
  expect(!map.is_partial_key(text) || map.starts_key(text), "a partial key starts a key");
}

void check_normal_form() {
  const auto decompositions = column_of({"ée\u0301", "😀a\u0301\u0323b"});
  const auto marks = column_of({"\u0301\u00e6", "\u0323\u00dc"});
  const auto compositions = column_of(below(2) ? Words{"e\u0301é", "e\u0323ẹ"} : Words{});
  const NormalForm form(decompositions.view(), marks.view(), compositions.view());
  check_rewriter(form);
  const auto once = form.rewrite_all(random_texts().view(), kNoneExempt, false).texts;
  const auto twice = form.rewrite_all(once.view(), kNoneExempt, false).texts;
  expect(once.data == twice.data, "a normal form is its own normal form");
}

void check_token_matcher() {
  const OwnedStrings tokens = random_column(below(24), 3), texts = random_texts();
  const bool is_plain = below(2);
  std::vector<uint8_t> flags(tokens.size());
  for (uint8_t& flag : flags) flag = is_plain ? 0 : below(16);
  const TokenMatcher matcher(tokens.view(), flags, random_ranges(), random_ranges());
  const Segments found = matcher.split(texts.view(), kNoneExempt, below(2));
  const Strings segments{found.offsets.data(), texts.data.data(), found.tokens.size()};
  expect(segments.bytes() == texts.data.size(), "the segments cover the texts");
  for (size_t i = 0; i < segments.size; ++i) {
    expect(found.offsets[i] < found.offsets[i + 1], "no segment is empty");
    if (!is_plain) continue;
    if (found.tokens[i] >= 0) {
      expect(segments[i] == tokens.view()[found.tokens[i]], "a token's text");
      continue;
    }
    for (size_t token = 0; token < tokens.size(); ++token) {
      const std::string_view sought = tokens.view()[token];
      expect(sought.empty() || segments[i].find(sought) == sought.npos, "no token is missed");
    }
  }
}

}  // namespace

void check_text() {
  const bool one = below(2), other = below(2);
  switch (below(10)) {
    case 0:
      return check_rewriter(Prefixer(random_text(kAlphabet, 2), random_ranges()));
    case 1:
      return check_rewriter(Stripper(random_ranges(), one));
    case 2:
      return check_rewriter(ByteMap(random_column(256, 2).view()));
    case 3: {
      const uint32_t codes[] = {random_code(), random_code(), random_code()};
      const OwnedStrings replacements = random_column(std::size(codes), one ? 2 : 5);
      return check_rewriter(
          CharacterMap(codes, replacements.view(), random_ranges(), random_ranges()));
    }
    case 4:
      return check_rewriter(Replacer(random_matcher(true), random_text(kAlphabet, 2)));
    case 5:
      return check_scanner(PatternScanner(random_matcher(false), one, other), one && other);
    case 6:
      return check_grapheme_map();
    case 7:
      return check_normal_form();
    case 8: {
      const PatternScanner first(random_matcher(false), one, true);
      const PatternScanner second(random_matcher(false), true, other);
      const ScannerPair both(first, second);
      const LongRunScanner::Limit limit{CharacterSet(random_ranges()), ptrdiff_t(1 + below(9))};
      return check_scanner(LongRunScanner(first, both, {limit}), one && other);
    }
    default:
      return check_token_matcher();
  }
}

}  // namespace isotok::fuzz

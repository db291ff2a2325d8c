// Seeded random input for the inner loops, to run under AddressSanitizer and UBSan.
//
//     fuzz [ROUNDS] [FIRST_SEED]
//
// Buffers have exactly the size of their text, so that reading one byte too far is caught.
#include <algorithm>
#include <cstdio>
#include <map>
#include <string>
#include <utility>

#include "count/counter.hpp"
#include "count/order.hpp"
#include "fuzz.hpp"
#include "scan/automaton.hpp"
#include "scan/classes.hpp"
#include "scan/scanners.hpp"
#include "utf8.hpp"

namespace isotok {
namespace {

using Counts = std::map<std::string, uint64_t>;

OwnedStrings random_texts(bool valid) {
  static const Words kPieces = {"a",  "s",      "Z",      "ll",     "7",   " ", " ", "\n",
                                "\r", "\t",     "'",      "'s",     "'ll", ".", "/", "é",
                                "ſ",  "Ж",      "中",     "・",     "𠮷",  "½", "𝟘", "😀",
                                "…",  "\u0301", "\u00a0", "\u3000", {'\0'}};
  Words pieces;
  std::sample(kPieces.begin(), kPieces.end(), std::back_inserter(pieces), 1 + below(12), dice);
  OwnedStrings texts;
  for (size_t rows = below(6); rows; --rows) {
    std::string text;
    for (size_t runs = below(below(20) ? 60 : 3000); runs; --runs) {
      const std::string& piece = pieces[below(pieces.size())];
      for (size_t times = below(12) ? 1 : below(80); times; --times) text += piece;
      if (!valid && !below(8)) text += static_cast<char>(128 + below(128));
    }
    if (!valid && !text.empty()) text.pop_back();
    texts.push(text);
  }
  texts.data.shrink_to_fit();
  return texts;
}

// A few members of each class that the rule tells apart.
std::vector<uint8_t> classes_for(std::string_view rule) {
  const bool runs = rule == "runs", scripts = rule == "scripts";
  std::vector<uint8_t> table(kCodePoints, scripts ? kFirstScript : kOther);
  const auto paint = [&](std::u32string_view members, uint8_t kind) {
    for (const char32_t member : members) table[member] = kind;
  };
  paint(U"\r\n", runs ? kSpace : kNewline);
  paint(U"7½𝟘", runs ? kLetter : kNumber);
  paint(U"aslZéſЖ中𠮷", scripts ? kFirstScript + 1 : kLetter);
  paint(U" \t\u00a0\u3000", kSpace);
  if (runs || rule == "deepseek") paint(U"'./…😀", kPunctuation);
  if (rule == "deepseek") paint(U"中", kLetter | kIdeographic);
  if (rule == "deepseek") paint(U"・", kPunctuation | kIdeographic);
  if (scripts) paint(U"Ж", kFirstScript + 2), paint(U"中𠮷", kFirstScript + 3);
  if (scripts) paint(U"\t\u00a0", kOther);
  if (scripts || rule == "o200k") paint(U"\u0301", kMark);
  if (rule == "o200k") paint(U"ZЖ", kUpper), paint(U"aslé", kLower);
  return table;
}

struct Twins {
  std::unique_ptr<Scanner> portable, vector;
};

std::vector<Twins> all_scanners() {
  std::vector<Twins> scanners;
  for (const char* rule : {"gpt2", "llama3", "o200k", "deepseek", "scripts", "runs"}) {
    const auto classes = classes_for(rule);
    for (const size_t digits : {1, 3}) {
      scanners.push_back(
          {make_scanner(rule, classes, digits, false), make_scanner(rule, classes, digits, true)});
    }
  }
  return scanners;
}

std::string_view best_instruction_set() {
#if defined(__aarch64__)
  return "neon";
#elif defined(__x86_64__)
  return __builtin_cpu_supports("avx2") ? "avx2" : "portable";
#else
  return "portable";
#endif
}

// Without this, a build that lost its vector scanner would compare the portable one with itself.
void check_instruction_set() {
  for (const char* rule : {"gpt2", "llama3", "o200k", "deepseek", "scripts", "runs"}) {
    const auto scanner = make_scanner(rule, classes_for(rule), 1, true);
    expect(scanner->instruction_set() == best_instruction_set(), "the scanner's instruction set");
  }
}

Words split(const Scanner& scanner, Strings texts) {
  Words words;
  for (size_t row = 0; row < texts.size; ++row) {
    scanner.for_each_word(texts.begin(row), texts.end(row),
                          [&](auto* begin, auto* end) { words.emplace_back(begin, end); });
  }
  return words;
}

// A transducer that forgets its state quickly, slowly or never, so that guesses of it often fail.
std::vector<uint32_t> random_table(size_t states, auto output) {
  const size_t forgetting = std::array{2, 40, 1 << 30}[below(3)];
  std::vector<uint32_t> table(states * 256);
  for (size_t input = 0; input < 256; ++input) {
    const size_t shift = below(states), forgets = !below(forgetting);
    for (size_t state = 0; state < states; ++state) {
      table[state * 256 + input] =
          (forgets ? shift : (state + shift) % states) * 256 + output(state);
    }
  }
  return table;
}

// Random transducers in blocks and streams, against one plain pass in each direction.
void check_automaton(Strings texts, bool valid) {
  static const std::vector<uint8_t> classes = classes_for("o200k");
  const bool drops = below(2);
  const auto backward = random_table(1 + below(9), [](size_t) { return below(256); });
  // State 1 is inside a word. Without dropping, only the first byte is read in state 0.
  std::vector<uint32_t> forward(2 * 256);
  const size_t rarity = 1 + below(below(2) ? 4 : 200);
  for (size_t entry = 0; entry < forward.size(); ++entry) {
    const bool is_open = entry / 256, changes = !below(rarity) || !(is_open || drops);
    const bool begins = changes && (!drops || below(2)), ends = changes && is_open && drops;
    forward[entry] =
        (changes ? begins : is_open) * 256 + begins * Mark::kBegins + ends * Mark::kEnds;
  }

  const uint8_t *const begin = texts.begin(0), *const end = texts.begin(texts.size);
  std::vector<uint8_t> notes(end - begin);
  uint32_t entry = 0;
  for (size_t i = notes.size(); i--;) {
    const uint8_t kind = classes[read_character(begin + i, end).code];
    const bool starts_row = std::binary_search(texts.offsets, texts.offsets + texts.size, i);
    const uint8_t inside = is_continuation(begin[i]) ? Symbol::kContinuation : Symbol::kWide + kind;
    const uint8_t symbol = starts_row       ? Symbol::kRowStart + kind
                           : begin[i] < 128 ? begin[i]
                                            : inside;
    notes[i] = entry = backward[entry / 256 * 256 + symbol];
  }
  std::vector<std::pair<const uint8_t*, const uint8_t*>> expected;
  entry = 0;
  for (size_t i = 0; i < notes.size(); ++i) {
    entry = forward[entry / 256 * 256 + notes[i]];
    if (entry & (drops ? Mark::kEnds : Mark::kBegins) && i) expected.back().second = begin + i;
    if (entry & Mark::kBegins) expected.emplace_back(begin + i, end);
  }

  for (const bool vector : {false, true}) {
    const auto scanner = make_automaton_scanner({classes, backward, forward, drops}, vector);
    expect(scanner->instruction_set() == (vector ? best_instruction_set() : "portable"),
           "the automaton's instruction set");
    decltype(expected) found;
    WordBatch batch;
    for (Cursor cursor(texts); cursor.more();) {
      scanner->scan(cursor, batch);
      for (size_t i = 0; i < batch.size; ++i) found.emplace_back(batch.begins[i], batch.ends[i]);
    }
    expect(!valid || found == expected, "an automaton's words");
  }
}

// Sums through partitions and the canonical order, as training does.
WordCounts table_of(Counter& counter) {
  Counter sum;
  for (const WordCounts& part : counter.drain(1 + below(4))) {
    sum.add(part.view().words, part.counts, 1);
  }
  const WordCounts all = std::move(sum.drain(1)[0]);
  const size_t count = 1 + below(5);
  std::vector<OwnedStrings> words(count);
  std::vector<std::vector<uint64_t>> counts(count);
  for (size_t row = 0; row < all.counts.size(); ++row) {
    const size_t part = below(count);
    words[part].push(all.view().words[row]);
    counts[part].push_back(all.counts[row]);
  }
  std::vector<WordCounts> sorted;
  std::vector<CountedWords> views;
  for (size_t part = 0; part < count; ++part) {
    views.push_back(sorted.emplace_back(sort_canonical({words[part].view(), counts[part]})).view());
  }
  if (below(2)) return merge_canonical(views, 1 + below(3));
  const WordCounts grouped = group_by_count(views, 1 + below(3));
  expect(std::ranges::is_sorted(grouped.counts, std::greater()), "the order of grouped counts");
  return sort_canonical(grouped.view());
}

void check_table(const WordCounts& table, const Counts& counts) {
  std::vector<std::pair<std::string, uint64_t>> sorted(counts.begin(), counts.end());
  std::ranges::stable_sort(sorted, std::greater(), &decltype(sorted)::value_type::second);
  expect(table.counts.size() == sorted.size(), "the number of distinct words");
  for (size_t row = 0; row < sorted.size(); ++row) {
    expect(table.view().words[row] == sorted[row].first, "the order of words");
    expect(table.counts[row] == sorted[row].second, "a word's count");
  }
}

void one_round(const Twins& scanners) {
  const bool valid = below(4);
  const OwnedStrings texts = random_texts(valid);
  check_reading(texts, valid);
  check_json();
  if (!below(4)) check_merging(crowded_table());
  if (!below(2)) check_early_merges(crowded_table());
  if (!below(4)) check_automaton(texts.view(), valid);
  // Bad bytes never reach a scanner in a run. Here they must only do no harm.
  const Words words = split(*scanners.vector, texts.view());
  const Words expected = split(*scanners.portable, texts.view());
  Counter counter;
  counter.count(below(4) ? *scanners.vector : *scanners.portable, texts.view(), {});
  const WordCounts table = table_of(counter);
  if (!valid) return;
  expect(words == expected, "vector and portable words");
  Counts counts;
  for (const std::string& word : words) ++counts[word];
  check_table(table, counts);
  if (!below(4)) check_merging(table);
  if (!below(8)) check_early_merges(table);
}

}  // namespace
}  // namespace isotok

int main(int count, char** arguments) {
  using namespace isotok;
  const uint64_t rounds = count > 1 ? std::stoull(arguments[1]) : 4000;
  const uint64_t first = count > 2 ? std::stoull(arguments[2]) : 0;
  check_instruction_set();
  const auto scanners = all_scanners();
  for (seed = first; seed < first + rounds; ++seed) {
    dice.seed(seed);
    one_round(scanners[below(scanners.size())]);
  }
  std::printf("%llu rounds passed\n", static_cast<unsigned long long>(rounds));
}

// Seeded random input for the inner loops, to run under AddressSanitizer and UBSan.
//
//     fuzz [ROUNDS] [FIRST_SEED]
//
// Buffers have exactly the size of their text, so that reading one byte too far is caught.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <random>
#include <string>
#include <utility>

#include "corpus/json.hpp"
#include "corpus/lines.hpp"
#include "corpus/validate.hpp"
#include "count/counter.hpp"
#include "count/order.hpp"
#include "merge/merger.hpp"
#include "merge/recounting.hpp"
#include "merge/table_shard.hpp"
#include "scan/automaton.hpp"
#include "scan/classes.hpp"
#include "scan/scanners.hpp"
#include "utf8.hpp"

namespace isotok {
namespace {

using Words = std::vector<std::string>;
using Counts = std::map<std::string, uint64_t>;

uint64_t seed;
std::mt19937_64 dice;

size_t below(size_t limit) { return dice() % limit; }

void expect(bool holds, const char* what) {
  if (holds) return;
  std::fprintf(stderr, "seed %llu: %s\n", static_cast<unsigned long long>(seed), what);
  std::exit(1);
}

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
  return merge_canonical(views, 1 + below(3));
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

// A merger over table shards that each have a random range of the words.
struct Sharded {
  Sharded(const WordCounts& table, const TieOrder& order, size_t count, TableShard::Setup setup,
          std::span<const Pair> known = {}) {
    const std::vector<uint32_t> ids(table.data.begin(), table.data.end());
    const size_t rows = table.counts.size();
    for (size_t left = count, start = 0; left; --left) {
      const size_t size = left > 1 ? below(rows - start + 1) : rows - start;
      const auto first = std::span(table.offsets).subspan(start, size + 1);
      setup.most_symbols = first.back() - first.front() + size;
      shards.push_back(TableShard::make(setup));
      shards.back()->add_ids(ids, first, std::span(table.counts).subspan(start, size));
      shards.back()->replay(known);
      start += size;
    }
    const auto exchange = [this](const Message& request, std::vector<Message>& reports) {
      reports.assign(shards.size(), {});
      for (size_t i = 0; i < shards.size(); ++i) {
        shards[i]->answer(Reader(request.words), reports[i]);
      }
    };
    const bool batches = count > 1 || below(2);
    merger = Merger::make(exchange, {order, setup.capacity, batches, setup.reuses_tokens});
  }

  // Changes to a recounting merger, if there is just one shard. Returns whether it did.
  bool hand_over(const TieOrder& order, uint32_t capacity) {
    if (shards.size() != 1) return false;
    merger->flush();
    merger = make_recounting_merger(shards[0]->take_words(capacity), order);
    shards.clear();
    return true;
  }

  std::vector<std::unique_ptr<TableShard>> shards;
  std::unique_ptr<Merger> merger;
};

// The fast merger against the plain one. Now and then it starts again from the merges so far, or
// hands its words over to a recounting merger.
void check_merging(const WordCounts& table) {
  TieOrder order;
  for (uint32_t byte = 0; byte < 256; ++byte) order.add("", 1000 + byte);
  TableShard::Setup setup{0, 256, below(8) ? 300u : 70'000u, 1 + below(3)};
  setup.symbols_per_thread = 1 + below(200);
  const Sharded plain(table, order, 1 + below(2), {0, 256, 300, 1, true});
  const uint64_t floor = 1 + below(5);
  plain.merger->index(floor);
  std::optional<Sharded> fast;
  std::vector<Pair> merges;
  for (uint32_t token = 256; token < 300; ++token) {
    const bool is_new = !fast || !below(60);
    if (is_new) fast.emplace(table, order, 1 + below(3), setup, merges);
    const bool is_handed_over = !below(8) && fast->hand_over(order, setup.capacity + below(3));
    if (is_new || is_handed_over || !below(30)) fast->merger->index(floor);
    if (!below(8) && fast->merger->pop()) fast->merger->put_back();
    const auto best = fast->merger->pop(), expected = plain.merger->pop();
    expect(best.has_value() == expected.has_value(), "when pairs run out");
    if (!best) return;
    expect(best->pair == expected->pair && best->count == expected->count, "the best pair");
    order.add("", below(2) ? token : 2000 + token);  // A new token may win ties or lose them.
    merges.push_back(best->pair);
    fast->merger->merge(best->pair, token);
    plain.merger->merge(best->pair, token);
    expect(fast->merger->total() == plain.merger->total(), "the number of tokens");
  }
}

// Short words of few letters, with repeats such as "abab", and with many pairs near the floor.
WordCounts crowded_table() {
  const size_t letters = 2 + below(24);
  Words syllables(1 + below(20));
  for (std::string& syllable : syllables) {
    for (size_t size = below(4) ? 2 : 1 + below(3); size; --size) syllable += 'a' + below(letters);
  }
  OwnedStrings words;
  // A large table spans several blocks of PackedLists, and some of its pairs are in only one.
  const bool is_large = !below(100);
  for (size_t row = 0, rows = 1 + below(is_large ? 60'000 : 3 * syllables.size()); row < rows;
       ++row) {
    const std::string& first =
        syllables[is_large ? row * syllables.size() / rows : below(syllables.size())];
    words.push(first + (below(4) ? first : syllables[below(syllables.size())]));
  }
  WordCounts table(words.view().size, words.data.size());
  std::ranges::copy(words.offsets, table.offsets.begin());
  std::ranges::copy(words.data, table.data.begin());
  for (uint64_t& count : table.counts) count = below(8) ? 1 : 2;
  return table;
}

// A sequence is well-formed if it is the shortest form of a character that is no surrogate.
bool is_utf8(std::span<const uint8_t> text) {
  for (const uint8_t *at = text.data(), *end = at + text.size(); at < end;) {
    const uint32_t code = read_character(at, end).code;
    uint8_t form[4];
    const ptrdiff_t length = write_character(code, form);
    if (code >> 11 == 0xD800 >> 11 || end - at < length || !std::equal(form, form + length, at)) {
      return false;
    }
    at += length;
  }
  return true;
}

void check_reading(const OwnedStrings& texts, bool valid) {
  std::vector<uint8_t> text = texts.data;
  if (valid && !text.empty() && below(2)) text[below(text.size())] = below(256);
  expect(find_bad_bytes(text).empty() == is_utf8(text), "whether text is valid");
  std::vector<int64_t> offsets{0};
  for (size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '\n') offsets.push_back(at + 1);
  }
  expect(count_line_feeds(text) == offsets.size() - 1, "the number of line feeds");
  expect(std::cmp_equal(end_of_lines(text), offsets.back()), "the end of the last line");
  if (offsets.back() < std::ssize(text)) offsets.push_back(text.size());
  expect(line_offsets(text) == offsets, "the offsets of lines");
  expect(find_bad_rows(texts.view()).empty() || !valid, "valid rows pass");
  expect(split_lines(texts.data).size() <= count_line_feeds(texts.data) + 1, "the lines");
  expect(split_paragraphs(texts.data).data.size() <= texts.data.size(), "the paragraphs");
  expect(std::ranges::count(unify_newlines(texts.view()).data, '\r') == 0, "no CR is left");
}

void check_json() {
  static const Words kUsual = {"plain", "é",    "!",    " ",   "\\n",
                               "\\t",   "\\\\", "\\\"", "\\b", "\\u00e9"};
  static const Words kOdd = {"\"",      "\\", "\\u",  "\\ud83d",
                             "\\ude00", "\t", "\xff", "\",\"b\":[-1.5"};
  std::string joined = "{\"a\":\"";
  for (size_t left = below(100); left; --left) {
    const Words& scraps = below(60) ? kUsual : kOdd;
    joined += scraps[below(scraps.size())];
  }
  if (below(4)) joined += "\"}";
  OwnedStrings lines, path;
  lines.push(joined);
  path.push("a");
  const auto field = [&, literals = below(2)](bool vector) {
    std::vector<uint8_t> room(joined.size());
    const JsonStrings found =
        json_strings(lines.view(), path.view(), 3, literals, room.data(), vector);
    room.resize(found.offsets.back());
    return std::pair(room, found.rows);
  };
  expect(field(true) == field(false), "vector and portable JSON");
}

void one_round(const Twins& scanners) {
  const bool valid = below(4);
  const OwnedStrings texts = random_texts(valid);
  check_reading(texts, valid);
  check_json();
  if (!below(4)) check_merging(crowded_table());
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

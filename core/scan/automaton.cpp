#include "scan/automaton.hpp"

#include <cstring>

#include "scan/classes.hpp"
#include "scan/mask.hpp"
#include "scan/transducer.hpp"
#include "scan/window.hpp"

namespace isotok {
namespace {

using Bytes = const uint8_t*;

// The transducers take one block at a time, so that its three buffers stay in the nearest cache.
constexpr ptrdiff_t kBlock = 4096;

// The marks of the current block, and the states on both sides of it.
struct Block final : ReadAhead {
  explicit Block(Bytes start) : begin(start), next(start), end(start) {}

  Bytes begin, next, end;  // The words before `next` have been handed out.
  Bytes open_word = nullptr;
  State forward = 0;
  std::vector<State> backward;  // at the ends of the coming blocks, the nearest last
  alignas(16) uint8_t marks[kBlock + 64];
};

// Windows of 64 bytes, for any processor.
class PortableWindows {
 public:
  static constexpr std::string_view kName = "portable";

  explicit PortableWindows(const Classes&) {}

  // Writes the symbols of some bytes from the start of the text, and returns their number.
  static ptrdiff_t write_symbols(Bytes, Bytes, Bytes, uint8_t*) { return 0; }

  // Writes base + i for each marks[i] that has the bit, and returns their number.
  template <uint8_t kBit>
  static size_t write_marked(Bytes marks, Bytes base, Bytes* out) {
    size_t count = 0;
    for (size_t i = 0; i < 64; ++i) {
      out[count] = base + i;
      count += (marks[i] & kBit) != 0;
    }
    return count;
  }

  static void run(auto loop) { loop(); }
};

#ifdef ISOTOK_VECTOR
// The same with AVX2 or NEON.
class VectorWindows {
 public:
  static constexpr std::string_view kName = kInstructionSet;

  explicit VectorWindows(const Classes& classes) : wide_(classes) {}

  ISOTOK_VECTOR ptrdiff_t write_symbols(Bytes text, Bytes end, Bytes readable_end,
                                        uint8_t* __restrict symbols) const {
    Bytes at = text;
    for (; at < end && readable_end - at >= kWindowReach; at += 64, symbols += 64) {
      for (size_t i = 0; i < 64; ++i) symbols[i] = std::min(at[i], Symbol::kContinuation);
      const ByteVector bytes(at);
      // Four characters to a branch make the loop easier to predict. Spare ones land at place 64.
      for (Mask leads = bytes.beyond_ascii() & ~bytes.continuations(); leads;) {
        size_t places[4];
        uint8_t kinds[4];
#pragma GCC unroll 4
        for (int i = 0; i < 4; ++i, leads &= leads - 1) {
          places[i] = std::countr_zero(leads);
          kinds[i] = wide_.at(at + places[i]);
        }
#pragma GCC unroll 4
        for (int i = 0; i < 4; ++i) symbols[places[i]] = Symbol::kWide + kinds[i];
      }
    }
    return at - text;
  }

  template <uint8_t kBit>
  ISOTOK_VECTOR static size_t write_marked(Bytes marks, Bytes base, Bytes* out) {
    const ByteVector bytes(marks);
    const Mask marked = kBit == Mark::kBegins
                            ? bytes.beyond_ascii()
                            : bytes.equal_to(kBit) | bytes.equal_to(kBit | Mark::kBegins);
    write_places(base, marked, out);
    return std::popcount(marked);
  }

  ISOTOK_VECTOR __attribute__((flatten)) static void run(auto loop) { loop(); }

 private:
  WideClasses wide_;
};
#endif

template <class Windows>
class AutomatonScanner final : public Scanner {
 public:
  explicit AutomatonScanner(const Automaton& automaton)
      : classes_(automaton.classes),
        backward_(automaton.backward),
        forward_(automaton.forward),
        drops_text_(automaton.drops_text) {}

  std::string_view instruction_set() const override { return Windows::kName; }

  void scan(Cursor& cursor, WordBatch& batch) const override {
    // A short text fits one batch. Allocating its block would take longer than scanning it.
    if (cursor.texts.bytes() < WordBatch::kTarget) {
      Block block(cursor.at);
      return fill(cursor, block, batch);
    }
    if (!cursor.read_ahead) cursor.read_ahead = std::make_unique<Block>(cursor.at);
    fill(cursor, static_cast<Block&>(*cursor.read_ahead), batch);
  }

 private:
  void fill(Cursor& cursor, Block& block, WordBatch& batch) const {
    const Bytes end = cursor.column_end();
    size_t begun = block.open_word != nullptr, ended = 0;
    batch.begins[0] = block.open_word;
    while (begun < WordBatch::kTarget && block.next < end) {
      if (block.next == block.end) mark_next_block(cursor.texts, block);
      Windows::run([&] { take_words(block, batch, begun, ended); });
    }
    if (block.next == end) {
      batch.begins[begun] = batch.own_ends[ended] = end;
      batch.size = begun;
    } else {
      batch.size = drops_text_ ? ended : begun - 1;
    }
    batch.ends = drops_text_ ? batch.own_ends : batch.begins + 1;
    block.open_word = batch.size < begun ? batch.begins[batch.size] : nullptr;
    cursor.at = block.next;
  }

  void take_words(Block& block, WordBatch& batch, size_t& begun, size_t& ended) const {
    Bytes at = block.next, marks = block.marks + (at - block.begin);
    size_t begins = begun, ends = ended;  // Local copies can stay in registers.
    for (const Bytes end = block.end; begins < WordBatch::kTarget && at < end; marks += 64) {
      // The processor would not fetch the next block by itself, since no loop reads toward it.
      __builtin_prefetch(reinterpret_cast<void*>(reinterpret_cast<uintptr_t>(at) + kBlock + 128));
      begins += Windows::template write_marked<Mark::kBegins>(marks, at, batch.begins + begins);
      if (drops_text_) {
        ends += Windows::template write_marked<Mark::kEnds>(marks, at, batch.own_ends + ends);
      }
      at += std::min<ptrdiff_t>(64, end - at);
    }
    block.next = at;
    begun = begins;
    ended = ends;
  }

  void mark_next_block(Strings texts, Block& block) const {
    // Each buffer has a byte before its start for a backward pointer to end on.
    uint8_t symbol_room[64 + kBlock + 64], note_room[64 + kBlock];
    uint8_t *const symbols = symbol_room + 64, *const notes = note_room + 64;
    const ptrdiff_t size = std::min(kBlock, texts.begin(texts.size) - block.end);
    block.begin = block.end;
    block.end += size;
    State after = 0;
    if (block.end < texts.begin(texts.size)) {
      if (block.backward.empty()) find_backward_states(texts, block, symbols);
      after = block.backward.back();
      block.backward.pop_back();
    }
    write_symbols(texts, block.begin, block.end, symbols);
    backward_.run(after, symbols + size - 1, notes + size - 1, size);
    block.forward = forward_.run(block.forward, notes, block.marks, size);
    std::memset(block.marks + size, 0, 64);
  }

  // The backward state at the block's end depends on the text after it, but seldom on much. So this
  // reads back from ever further ahead, in every state at once, until only one state is left. It
  // keeps the states that it passes at the ends of later blocks, which keeps the total work linear.
  void find_backward_states(Strings texts, Block& block, uint8_t* symbols) const {
    const ptrdiff_t left = texts.begin(texts.size) - block.end;
    for (ptrdiff_t reach = 8; block.backward.empty(); reach *= 4) {
      std::vector<State> states = reach >= left ? std::vector<State>{0} : backward_.all_states();
      for (ptrdiff_t to = std::min(reach, left), from; to > 0; to = from) {
        from = (to - 1) / kBlock * kBlock;
        write_symbols(texts, block.end + from, block.end + to, symbols);
        backward_.follow(states, symbols + (to - from) - 1, to - from);
        if (states.size() == 1) block.backward.push_back(states[0]);
      }
    }
  }

  // May write up to 64 symbols too many.
  void write_symbols(Strings texts, Bytes begin, Bytes end, uint8_t* symbols) const {
    const Bytes text_end = texts.begin(texts.size);
    Bytes at = begin;
    Windows::run([&] { at += windows_.write_symbols(begin, end, text_end, symbols); });
    for (; at < end; ++at) {
      symbols[at - begin] = *at < 0xC0 ? std::min(*at, Symbol::kContinuation)
                                       : Symbol::kWide + classes_.read(at, text_end).kind;
    }
    const int64_t* row = std::lower_bound(texts.offsets, texts.offsets + texts.size,  //
                                          begin - texts.data);
    for (; (at = texts.data + *row) < end; ++row) {
      symbols[at - begin] = Symbol::kRowStart + classes_.read(at, text_end).kind;
    }
  }

  Classes classes_;
  Windows windows_{classes_};
  Transducer<-1> backward_;
  Transducer<1> forward_;
  bool drops_text_;
};

}  // namespace

std::unique_ptr<Scanner> make_automaton_scanner(const Automaton& automaton,
                                                [[maybe_unused]] bool vector) {
  uint8_t highest = 0;
  for (const uint8_t kind : automaton.classes) highest = std::max(highest, kind);
  if (highest >= Symbol::kMostClasses) throw std::invalid_argument("too many classes");
#ifdef ISOTOK_VECTOR
  if (vector && cpu_has_instruction_set()) {
    return std::make_unique<AutomatonScanner<VectorWindows>>(automaton);
  }
#endif
  return std::make_unique<AutomatonScanner<PortableWindows>>(automaton);
}

}  // namespace isotok

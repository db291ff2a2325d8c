#include "text/matcher.hpp"

#include <utility>

namespace isotok::text {
namespace {

// The limit on backtracking is in steps, not seconds, so that it is the same on every machine. It
// comes to about a second, plus some hundred times what a text normally takes.
constexpr int64_t kGraceSteps = 200'000'000, kStepsPerByte = 500;

}  // namespace

Matcher::Matcher(std::vector<Instruction> program, std::span<const uint16_t> classes,
                 std::span<const bool> members, size_t width, std::string complaint)
    : program_(std::move(program)),
      classes_(classes.begin(), classes.end()),
      members_(members.begin(), members.end()),
      width_(width),
      complaint_(std::move(complaint)) {
  const auto is_sound = [&](const Instruction& step) {
    return step.op <= Op::kForbid && step.target < program_.size() &&
           (step.set + size_t{1}) * width <= members.size();
  };
  uint16_t highest = 0;
  for (const uint16_t kind : classes) highest = std::max(highest, kind);
  if (classes.size() != kCodePoints || highest + size_t{1} >= width || program_.empty() ||
      program_.back().op != Op::kAccept || !std::ranges::all_of(program_, is_sound)) {
    throw std::invalid_argument("the program and its tables do not fit each other");
  }
}

void Matcher::Search::open(Bytes begin, Bytes end, Bytes from) {
  begin_ = begin;
  end_ = end;
  from_ = from;
  last_end_ = nullptr;
}

// As in `tokenizers`, an empty match that touches the last match does not count.
std::optional<Matcher::Span> Matcher::Search::next() {
  const uint8_t* const starters = members(0);
  reached_ = from_;
  for (Bytes at = from_; at;) {
    // A document is cut only at places that no attempt reads across, and the budget of steps is
    // renewed at every such place. So whether a pattern times out does not depend on the cuts.
    if (at >= reached_) {
      reached_ = earned_to_ = at;
      steps_left_ = kGraceSteps;
    }
    const auto [kind, following] = read<false>(at);
    const Bytes stop = starters[kind] ? match<false>(matcher_.program_.data(), at) : nullptr;
    if (stop && stop != last_end_) {
      from_ = last_end_ = stop;
      return Span{at, stop};
    }
    at = at < end_ ? following : nullptr;
  }
  from_ = nullptr;
  return std::nullopt;
}

void Matcher::Search::earn_steps(Bytes at) {
  reached_ = std::max(reached_, at);
  steps_left_ += kStepsPerByte * (reached_ - std::exchange(earned_to_, reached_));
  if (steps_left_ < 0) throw TooManySteps(matcher_.complaint_);
}

template <bool kBackward>
inline Matcher::Search::Read Matcher::Search::read(Bytes at) const {
  if (at == (kBackward ? begin_ : end_)) return {static_cast<uint32_t>(matcher_.width_ - 1), at};
  const Bytes start = kBackward ? step_back(begin_, at) : at;
  const auto [code, length] = read_character(start, end_);
  return {matcher_.classes_[code], kBackward ? start : at + length};
}

// The end of the match, or null. It recurses only as deep as the pattern nests.
template <bool kBackward>
Matcher::Bytes Matcher::Search::match(const Instruction* step, Bytes at) {
  const Instruction* const program = matcher_.program_.data();
  const size_t base = fallbacks_.size();
  while (true) {
    if (--steps_left_ < 0) earn_steps(at);
    switch (step->op) {
      case Op::kAccept:
        reached_ = std::max(reached_, at);
        fallbacks_.resize(base);
        return at;
      case Op::kOne: {
        const Read character = read<kBackward>(at);
        if (!members(step->set)[character.kind]) break;
        at = character.next;
        ++step;
        continue;
      }
      case Op::kRun:
      case Op::kGrab: {
        const uint8_t* const set = members(step->set);
        const size_t least = step->least, most = step->most == UINT32_MAX ? SIZE_MAX : step->most;
        Bytes floor = at;
        size_t count = 0;
        for (Read character; count < most && set[(character = read<kBackward>(at)).kind];) {
          at = character.next;
          if (++count == least) floor = at;
        }
        steps_left_ -= count;
        if (count < least) break;
        if (step->op == Op::kRun && at != floor) {
          fallbacks_.push_back({step + 1, read<!kBackward>(at).next, floor});
        }
        ++step;
        continue;
      }
      case Op::kTry: {
        const uint32_t kind = read<kBackward>(at).kind;
        for (; step->op == Op::kTry && !members(step->set)[kind]; --steps_left_) {
          step = program + step->target;
        }
        if (step->op == Op::kTry) fallbacks_.push_back({program + step++->target, at, at});
        continue;
      }
      case Op::kJump:
        step = program + step->target;
        continue;
      case Op::kAtomic:
        if (const Bytes stop = match<kBackward>(step + 1, at)) {
          at = stop;
          step = program + step->target;
          continue;
        }
        break;
      case Op::kRequire:
      case Op::kForbid: {
        const bool found = step->backward ? match<true>(step + 1, at) : match<false>(step + 1, at);
        if (found != (step->op == Op::kRequire)) break;
        step = program + step->target;
        continue;
      }
    }

    reached_ = std::max(reached_, at);
    if (fallbacks_.size() == base) return nullptr;
    Fallback& fallback = fallbacks_.back();
    step = fallback.step;
    at = fallback.at;
    if (kBackward ? at >= fallback.floor : at <= fallback.floor) {
      fallbacks_.pop_back();
    } else {
      fallback.at = read<!kBackward>(at).next;
    }
  }
}

}  // namespace isotok::text

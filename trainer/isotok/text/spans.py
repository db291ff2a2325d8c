"""The looser split that a tokenizer with superwords ships with, derived from its split into words.

The first merges are learned from the words in each span. Those are the text's true words only if
the looser split removes boundaries and adds none. That is tested on probe texts: every short string
of the characters that the patterns tell apart, and seeded longer ones.
"""

import random
from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np

from isotok.common.strings import Strings
from isotok.errors import ConfigError
from isotok.text.patterns import parser
from isotok.text.patterns.alphabet import Alphabet
from isotok.text.patterns.tree import OneOf, walk
from isotok.text.pipeline import Pipeline
from isotok.text.specs import Spec, flatten
from isotok.text.split_options import K_EXAONE_SPANS, K_EXAONE_WORDS, SplitOptions
from isotok.text.splits import CONTRACTION, byte_level_split
from isotok.text.steps import Pieces, run
from isotok.text.unicode import Flags

GPT2_LINES = r" ?\p{N}+|[^\r\n\p{N}]*[^\r\n\p{N} ][\r\n]*|[\r\n]+| +(?!\p{N})"
"""A split into lines that cuts numbers as GPT-2 does, so that tokens like " 2019" stay in use."""

_NUMBERS = (
    *(SplitOptions(digits).numbers for digits in (1, 2, 3)),
    *(SplitOptions(digits, "right").numbers for digits in (2, 3)),
    SplitOptions("all").numbers,
)
_LINES = (
    *(rf"{numbers}|[^\r\n\p{{N}}]+[\r\n]*|[\r\n]+" for numbers in _NUMBERS),
    GPT2_LINES,
    r"[^\r\n]+[\r\n]*|[\r\n]+",
)
"""The splits into lines, from the finest groups of digits to none."""

_USUAL_PARTS = ("a", "b", "A", "1", " ", " ", " ", ".", "\n", "\t", "'s", "é", "\u0301", "中")
_RUN_LENGTHS = (1,) * 30 + (2, 2, 3, 4, 7, 40)
_LONGER_PROBES, _LONGEST_RUN = 2000, 1001
_MOST_SHORT_PROBES = 30_000


def by_lines(words: Spec) -> list[Spec]:
    """The steps that split text into lines, with numbers apart as `words` has them.

    These may cut a word after a line break, or between two characters of white space.
    """
    probe = _Probe(_steps_of(words))
    candidates = (_steps_of(byte_level_split(pattern)) for pattern in _LINES)
    blanks = b" \t\r\n"
    may_cut = probe.after(b"\r\n") | (probe.after(blanks) & probe.before(blanks))
    return next(steps for steps in candidates if not (probe.added_by(steps) & ~may_cut).any())


def by_letters(words: Spec) -> list[Spec]:
    """The steps that split text as `words` does, but join words of letters at single spaces."""
    steps = _steps_of(words)
    probe = _Probe(steps)
    at_a_space = probe.after(b" ") | probe.before(b" ")
    for joining in _with_letters_joined(steps):
        changed = probe.boundaries(joining) != probe.words
        if changed.any() and not (changed & ~(probe.words & at_a_space)).any():
            return joining
    raise ConfigError(
        "`letters` needs a split whose words are whole runs of letters, or end at a change of "
        "case. Write the span as a pattern, or use `lines`."
    )


def by_pattern(words: Spec, span: Spec) -> list[Spec]:
    """The steps of `span`. Raises ConfigError if it cuts a word."""
    word_steps, steps = _steps_of(words), _steps_of(span)
    probe = _Probe(word_steps, steps)
    if (added := probe.added_by(steps)).any():
        text = probe.shortest_with(added)
        found, wanted = ([w.decode() for w in Pipeline(None, s).words(text)] for s in (span, words))
        raise ConfigError(
            f"A span may only remove boundaries between words, but this one cuts {text!r} into "
            f"{found}, where the split gives {wanted}. Change it, or use `letters`."
        )
    return steps


def _steps_of(pre_tokenizer: Spec) -> list[Spec]:
    """The steps of a byte-level pre-tokenizer, with any pattern of ByteLevel's as a `Split`."""
    *steps, to_bytes = flatten(pre_tokenizer)
    *builtin, plain = flatten(byte_level_split("gpt2"))
    return [*steps, *(builtin if to_bytes["use_regex"] else ()), plain]


def _with_letters_joined(steps: Sequence[Spec]) -> Iterator[list[Spec]]:
    """Each way to put an alternative for several words before one pattern of the steps."""
    if steps == _steps_of(byte_level_split(K_EXAONE_WORDS)):
        yield _steps_of(byte_level_split(K_EXAONE_SPANS))
    for index, step in reversed(list(enumerate(steps))):
        if own := step.get("pattern", {}).get("Regex"):
            for word in _word_patterns():
                joined = step | {"pattern": {"Regex": f" ?{word}(?: {word})+|(?:{own})"}}
                yield [*steps[:index], joined, *steps[index + 1 :]]


def _word_patterns() -> Iterator[str]:
    for case, marks in product((False, True), (True, False)):
        letters = "|".join(SplitOptions(case=case, marks=marks).letters)
        yield f"(?>{letters})" if case else letters
        if case:  # A word that takes its contraction holds punctuation, so it joins no other.
            yield f"(?>{letters})(?!{CONTRACTION})"


class _Probe:
    """Texts on which splits are compared. Each array has a flag for each gap between bytes."""

    def __init__(self, words: Sequence[Spec], others: Sequence[Spec] = ()) -> None:
        self._texts = Strings.of(_probe_texts([*words, *others]))
        self.words = self.boundaries(words)

    def boundaries(self, steps: Sequence[Spec]) -> Flags:
        pieces = run(Pipeline(None, steps).steps(), Pieces.of(self._texts)).texts
        if not np.array_equal(pieces.content, self._texts.content):
            raise ConfigError(
                "superwords needs a pre_tokenizer that drops and rewrites no text. Use `split`."
            )
        is_boundary = np.zeros(len(pieces.content) + 1, np.bool_)
        is_boundary[pieces.offsets - pieces.offsets[0]] = True
        return is_boundary

    def added_by(self, steps: Sequence[Spec]) -> Flags:
        return self.boundaries(steps) & ~self.words

    def after(self, characters: bytes) -> Flags:
        return np.append(False, np.isin(self._texts.content, list(characters)))

    def before(self, characters: bytes) -> Flags:
        return np.roll(self.after(characters), -1)

    def shortest_with(self, gaps: Flags) -> str:
        rows = self._texts.offsets.searchsorted(np.flatnonzero(gaps)) - 1
        return self._texts[int(rows[self._texts.lengths[rows].argmin()])].decode()


def _probe_texts(steps: Sequence[Spec]) -> Iterator[str]:
    patterns = (pair for step in steps for pair in step.get("pattern", {}).items())
    nodes = (
        node for kind, source in patterns for node in walk(parser.parse(source, kind == "Regex"))
    )
    examples = Alphabet(node.members for node in nodes if isinstance(node, OneOf)).examples
    own = [chr(code) for code in examples.tolist() if not 0xD800 <= code < 0xE000]
    parts = list(dict.fromkeys([*_USUAL_PARTS, *own]))
    for length in (2, 3):
        if len(parts) ** length <= _MOST_SHORT_PROBES:
            yield from map("".join, product(parts, repeat=length))
    yield from (f"{part * _LONGEST_RUN} a b" for part in parts)
    dice, common = random.Random(0), [*_USUAL_PARTS * 3, *own]
    for _ in range(_LONGER_PROBES):
        yield "".join(map(str.__mul__, dice.choices(common, k=8), dice.choices(_RUN_LENGTHS, k=8)))

"""Pre-tokenizers that split at the matches of a pattern: Split, FixedLength, UnicodeScripts."""

from functools import cache, cached_property
from typing import Annotated

import numpy as np

from isotok import _core
from isotok.common.validation import limits, noted
from isotok.text import unicode
from isotok.text.patterns import Pattern
from isotok.text.patterns.automaton import Automaton
from isotok.text.patterns.bimachine import Rule
from isotok.text.patterns.tree import Alternation, Chain, OneOf, Repeat
from isotok.text.pre_tokenizers.delimiters import Delimiters
from isotok.text.spec_values import Behavior, PatternSpec
from isotok.text.steps import Gaps, Pieces, Splitter, Step
from isotok.text.unicode import Codes, Flags, Positions

_Length = Annotated[int, limits(ge=1, lt=2**32), noted(expected="a whole number above 0")]


class Split(Splitter):
    def __init__(self, pattern: Pattern, behavior: str, invert: bool = False) -> None:
        self._pattern = pattern
        self._behavior = behavior
        self._invert = invert

    @property
    def rules(self) -> list[Rule]:
        return [Rule(self._pattern.tree, self._behavior, self._invert)]

    @cached_property
    def scanner(self) -> _core.Scanner | None:
        automaton = self._automaton
        if automaton and not automaton.needs_fallback:
            return automaton.scanner
        if self._pattern.can_be_empty or self._behavior not in ("Isolated", "Removed"):
            return None
        keeps_all = self._behavior == "Isolated"
        keeps_matches, keeps_rest = keeps_all or self._invert, keeps_all or not self._invert
        matching = _core.PatternScanner(self._pattern.matcher, keeps_matches, keeps_rest)
        return automaton.with_fallback([matching]) if automaton else matching

    @cached_property
    def _automaton(self) -> Automaton | None:
        return Automaton.of(*self.rules)

    @property
    def on_regex(self) -> list[Step]:
        return [_OnRegex(self._pattern, self._behavior, self._invert)]

    def apply(self, pieces: Pieces) -> Pieces:
        if self.scanner:
            return super().apply(pieces)
        return self._split_at(*self._pattern.matcher.find(pieces.texts, pieces.is_token), pieces)

    def _split_at(self, matches: Positions, parents: Positions, pieces: Pieces) -> Pieces:
        is_token, offsets = pieces.is_token, pieces.texts.offsets - pieces.texts.offsets[0]

        # Add the stretches between matches. One starts each piece, and one follows each match.
        count = len(is_token)
        places = np.arange(len(parents)) * 2 + parents + 1
        size = 2 * len(parents) + count
        owners = np.repeat(np.arange(count), 2 * np.bincount(parents, minlength=count) + 1)
        begins, matched = offsets[owners], np.zeros(size, np.bool_)
        begins[places], begins[places + 1], matched[places] = matches[::2], matches[1::2], True
        ends = np.append(begins[1:], offsets[-1])[:size]
        real = matched | (ends > begins)
        begins, ends, owners = begins[real], ends[real], owners[real]
        is_delimiter = (matched[real] != self._invert) & ~is_token[owners]

        starts_word = np.ones(len(owners), np.bool_)
        starts_word[1:] = (owners[1:] != owners[:-1]) | ~self._merges(is_delimiter)
        begins, ends = begins[starts_word], ends[np.roll(starts_word, -1)]
        kept = ends > begins
        if self._behavior == "Removed":
            kept &= ~is_delimiter
        bounds = np.column_stack([begins[kept], ends[kept]]).ravel()
        return pieces.split(bounds, owners[starts_word][kept])

    def judge_cuts(self, gaps: Gaps) -> None:
        if self._automaton:
            gaps.split(self._automaton.splits_between(gaps.before, gaps.after))
        gaps.pending &= ~self._pattern.reach.joins(gaps.before, gaps.after)
        gaps.split(self._always_splits(gaps.before, gaps.after))
        if self._behavior not in ("Isolated", "Removed"):
            matchable = self._pattern.reach.anywhere
            gaps.pending &= ~unicode.within(matchable, gaps.before)
            gaps.pending &= ~unicode.within(matchable, gaps.after) & (not self._invert)

    def _merges(self, is_delimiter: Flags) -> Flags:
        """Whether each stretch but the last is in one word with the next."""
        this, following = is_delimiter[:-1], is_delimiter[1:]
        match self._behavior:
            case "MergedWithPrevious":
                return ~this & following
            case "MergedWithNext":
                return this & ~following
            case "Contiguous":
                same: Flags = this == following
                return same
        return np.zeros(len(this), np.bool_)

    def _always_splits(self, before: Codes, after: Codes) -> Flags:
        """Whether a word always ends at each gap, given that no match spans it."""
        reach = self._pattern.reach
        ends, starts = unicode.within(reach.surely, before), unicode.within(reach.surely, after)
        if self._behavior in ("Isolated", "Removed"):
            return ends | starts
        if self._behavior == "Contiguous":
            outside = ~unicode.within(reach.anywhere, np.stack([before, after]))
            parted: Flags = (ends & outside[1]) | (outside[0] & starts)
            return parted
        return ends if (self._behavior == "MergedWithPrevious") != self._invert else starts


class _OnRegex(Split):
    _automaton = None

    def apply(self, pieces: Pieces) -> Pieces:
        return self._split_at(*self._pattern.on_regex.find(pieces.texts, pieces.is_token), pieces)


def build(
    pattern: PatternSpec, behavior: Behavior = "Isolated", invert: bool = False
) -> list[Step]:
    if len(literal := pattern.get("String", "")) == 1 and not invert:
        return [Delimiters(unicode.only(literal), behavior)]
    return [Split(Pattern.of(pattern), behavior, invert)]


def fixed_length(length: _Length = 5) -> list[Step]:
    return [Split(Pattern("FixedLength", Repeat(OneOf(unicode.EVERYTHING), 1, length)), "Isolated")]


@cache
def unicode_scripts() -> tuple[Step, ...]:
    """Split where the script changes.

    Spaces and unknown characters join the word before them, and are dropped if there is none.
    """
    scripts = [unicode.as_ranges(bounds) for bounds in unicode.table("split_scripts")]
    neutral = unicode.complement(unicode.union(*scripts))
    words = (
        Chain((OneOf(script), Repeat(OneOf(unicode.union(script, neutral)), 0, None)))
        for script in scripts
    )
    return (Split(Pattern("UnicodeScripts", Alternation(tuple(words))), "Removed", invert=True),)

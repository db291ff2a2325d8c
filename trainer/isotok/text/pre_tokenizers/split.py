"""Split: by a string or a pattern, with a choice of what becomes of the matches."""

from functools import cached_property

import numpy as np

from isotok import _core
from isotok.text import unicode
from isotok.text.patterns import Pattern
from isotok.text.pieces import Characters, Codes, Flags, Pieces
from isotok.text.pre_tokenizers.classes import Delimiters
from isotok.text.steps import Gaps, Splitter, Step


class Split(Splitter):
    is_native = False

    def __init__(self, pattern: Pattern, behavior: str, invert: bool) -> None:
        self._pattern = pattern
        self._behavior = behavior
        self._invert = invert

    def apply(self, pieces: Pieces) -> Pieces:
        characters, is_token = Characters(pieces.texts), pieces.is_token
        spans, parents = self._pattern.find(characters, is_token)

        # Add the stretches between matches. Each piece ends with one, and so does each match.
        count = len(is_token)
        places = np.arange(len(parents)) * 2 + parents + 1
        size = 2 * len(parents) + count
        owners = np.repeat(np.arange(count), 2 * np.bincount(parents, minlength=count) + 1)
        begins, matched = characters.offsets[owners], np.zeros(size, np.bool_)
        begins[places], begins[places + 1], matched[places] = spans[:, 0], spans[:, 1], True
        ends = np.append(begins[1:], characters.offsets[-1])[:size]
        real = matched | (ends > begins)
        begins, ends, owners = begins[real], ends[real], owners[real]
        is_delimiter = (matched[real] != self._invert) & ~is_token[owners]

        starts_word = np.ones(len(owners), np.bool_)
        starts_word[1:] = (owners[1:] != owners[:-1]) | ~self._merges(is_delimiter)
        begins, ends = begins[starts_word], ends[np.roll(starts_word, -1)]
        kept = ends > begins
        if self._behavior == "Removed":
            kept &= ~is_delimiter
        bounds = characters.positions[np.column_stack([begins[kept], ends[kept]]).ravel()]
        return pieces.split(bounds, owners[starts_word][kept])

    def cross(self, gaps: Gaps) -> None:
        gaps.pending &= ~self._pattern.reach.joins(gaps.before, gaps.after)
        gaps.split(self._parts(gaps.before, gaps.after))
        if self._behavior not in ("Isolated", "Removed"):
            matchable = self._pattern.reach.anywhere
            gaps.pending &= ~unicode.within(matchable, gaps.before)
            gaps.pending &= ~unicode.within(matchable, gaps.after) & (not self._invert)

    @cached_property
    def chunker(self) -> _core.Scanner | None:
        alphabet = self._pattern.alphabet
        size = len(alphabet.examples)
        gaps = Gaps.between(np.repeat(alphabet.examples, size), np.tile(alphabet.examples, size))
        self.cross(gaps)
        # With few places to cut, the distinct chunks would be as large as the corpus.
        a, space = alphabet.classes[[ord("a"), ord(" ")]].tolist()
        if not (gaps.safe[a * size + space] or gaps.safe[space * size + a]):
            return None
        return _core.pair_scanner(alphabet.classes, gaps.safe, np.zeros(size, np.bool_))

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

    def _parts(self, before: Codes, after: Codes) -> Flags:
        """Whether a word surely ends at a gap that no match can span."""
        reach = self._pattern.reach
        ends, starts = unicode.within(reach.surely, before), unicode.within(reach.surely, after)
        if self._behavior in ("Isolated", "Removed"):
            return ends | starts
        if self._behavior == "Contiguous":
            outside = ~unicode.within(reach.anywhere, np.stack([before, after]))
            parted: Flags = (ends & outside[1]) | (outside[0] & starts)
            return parted
        return ends if (self._behavior == "MergedWithPrevious") != self._invert else starts


def build(pattern: dict[str, str], behavior: str, invert: bool) -> list[Step]:
    if len(literal := pattern.get("String", "")) == 1 and not invert:
        return [Delimiters(unicode.only(literal), behavior)]
    return [Split(Pattern.of(pattern), behavior, invert)]

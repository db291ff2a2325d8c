"""Replace: each match of a string or a pattern becomes a fixed text."""

import numpy as np

from isotok.strings import Strings
from isotok.text import patterns, unicode
from isotok.text.normalizers.characters import CharacterMap
from isotok.text.pieces import Characters, Pieces, stretches
from isotok.text.steps import Gaps, Step


class Replace(Step):
    is_native = False

    def __init__(self, pattern: patterns.Pattern, content: str) -> None:
        self._pattern = pattern
        self._content = content

    def apply(self, pieces: Pieces) -> Pieces:
        characters = Characters(pieces.texts)
        spans, parents = self._pattern.find(characters, pieces.is_token)
        if len(parents) == 0:
            return pieces
        begins, ends = characters.positions[spans].T
        old, new = pieces.texts.content, np.frombuffer(self._content.encode(), np.uint8)
        offsets = pieces.texts.offsets - pieces.texts.offsets[0]

        # Stretches of the old text take turns with the replacement, which is put after it.
        starts = np.full(2 * len(parents) + 1, len(old))
        lengths = np.full(len(starts), len(new))
        starts[::2] = np.append(0, ends)
        lengths[::2] = np.append(begins, len(old)) - starts[::2]
        sources = stretches(starts, lengths)
        data = np.append(old, new)[sources]
        growth = np.append(0, np.cumsum(len(new) - (ends - begins)))
        texts = Strings(offsets + growth[parents.searchsorted(np.arange(len(offsets)))], data)
        if pieces.origins is not None:
            # The loader puts the whole replacement at the last character of the match.
            last = np.maximum(ends - 1, offsets[parents])
            sources[sources >= len(old)] = np.repeat(last, len(new))
        return pieces.rewritten(texts, sources)

    def cross(self, gaps: Gaps) -> None:
        reach = self._pattern.reach
        gaps.pending &= ~reach.joins(gaps.before, gaps.after)
        for side, matchable, edge in (
            (gaps.before, reach.last, self._content[-1:]),
            (gaps.after, reach.first, self._content[:1]),
        ):
            stays = unicode.within(unicode.only(edge), side)
            gaps.pending &= stays | ~unicode.within(matchable, side)


def build(pattern: dict[str, str], content: str) -> list[Step]:
    if len(literal := pattern.get("String", "")) == 1:
        return [CharacterMap({literal: content})]
    return [Replace(patterns.Pattern.of(pattern), content)]

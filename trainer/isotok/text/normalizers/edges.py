"""Steps that touch only the ends of a piece."""

import numpy as np

from isotok import _core
from isotok.text import unicode
from isotok.text.steps import Gaps, Pieces, Rewrite, Step
from isotok.text.unicode import Flags


class Prefix(Rewrite):
    keeps_start = True
    scope = _core.Scope.LEFT_EDGES

    def __init__(self, prefix: str, unless_present: bool = False) -> None:
        self._unless = unicode.only(prefix if unless_present else "")
        super().__init__(_core.Prefixer(prefix, self._unless))

    def judge_cuts(self, gaps: Gaps) -> None:
        if not gaps.is_open:
            gaps.pending &= unicode.within(self._unless, gaps.after)


class DocumentPrefix(Prefix):
    """A prefix that is added only to the piece that starts its document."""

    needs_start = True
    scope = _core.Scope.DOCUMENT_STARTS

    def exempt(self, pieces: Pieces) -> Flags:
        if pieces.origins is None:
            is_later = np.diff(pieces.rows, prepend=-1) == 0
        else:
            is_later = pieces.origins[pieces.texts.offsets[:-1] - pieces.texts.offsets[0]] > 0
        is_rest = (pieces.rows == 0) & pieces.continues
        exempt: Flags = pieces.is_token | is_later | is_rest
        return exempt

    def judge_cuts(self, gaps: Gaps) -> None:
        """Every cut stays possible, since the text after a cut is never prefixed."""


class Strip(Rewrite):
    def __init__(self, left: bool) -> None:
        self.scope = _core.Scope.LEFT_EDGES if left else _core.Scope.EVERY_PIECE
        self.keeps_start = not left
        super().__init__(_core.Stripper(unicode.ranges("whitespace"), left))

    def judge_cuts(self, gaps: Gaps) -> None:
        gaps.pending &= ~unicode.within(unicode.ranges("whitespace"), gaps.before)


def prepend(prepend: str) -> list[Step]:
    return [Prefix(prepend)]


def strip(strip_left: bool = True, strip_right: bool = True) -> list[Step]:
    return [Strip(left) for left, wanted in ((True, strip_left), (False, strip_right)) if wanted]

"""Between raw bytes and the characters that stand for them in a byte-level vocabulary."""

from functools import cache

import numpy as np

from isotok import _core
from isotok.byte_level import spell
from isotok.strings import Strings, offsets_of
from isotok.text import unicode
from isotok.text.pieces import Pieces, code_points
from isotok.text.steps import Gaps, Rewrite, Step, rewrite_sides

_ALPHABET = spell(bytes(range(256)))
_LETTERS = Strings.of(_ALPHABET)


class Spell(Step):
    keeps_start = True

    def apply(self, pieces: Pieces) -> Pieces:
        texts = pieces.texts
        raw = texts.content.astype(np.int64)
        # The second half of the table leaves the bytes of added tokens as they are.
        table = Strings.concat([_LETTERS, _bytes()])
        spelled = table.take(raw + 256 * np.repeat(pieces.is_token, texts.lengths))
        lengths = np.diff(spelled.offsets[texts.offsets - texts.offsets[0]])
        sources = np.repeat(np.arange(len(raw)), spelled.lengths)
        return pieces.rewritten(Strings(offsets_of(lengths), spelled.data), sources)

    def cross(self, gaps: Gaps) -> None:
        rewrite_sides(self, gaps)


class Unspell(Rewrite):
    """Always the last step, since its words may hold parts of characters."""

    def __init__(self) -> None:
        none = unicode.NOTHING
        super().__init__(_core.character_map(code_points(_ALPHABET), _bytes(), none, none))

    def cross(self, gaps: Gaps) -> None:
        gaps.pending[:] = False


@cache
def _bytes() -> Strings:
    return Strings.of(bytes([byte]) for byte in range(256))

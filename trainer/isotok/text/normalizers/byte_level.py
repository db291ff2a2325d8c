"""ByteLevel: spells each byte as the character that stands for it in a vocabulary."""

from isotok import _core
from isotok.common.byte_level import ALPHABET
from isotok.common.strings import Strings
from isotok.text import unicode
from isotok.text.steps import Gaps, Rewrite, Step
from isotok.text.unicode import code_points


class Spell(Rewrite):
    keeps_start = True

    def __init__(self) -> None:
        super().__init__(_core.ByteMap(Strings.of(ALPHABET)))


class Unspell(Rewrite):
    """Turns the byte alphabet back into raw bytes. A word may then hold part of a character."""

    def __init__(self) -> None:
        raw, none = Strings.of(bytes([byte]) for byte in range(256)), unicode.NOTHING
        super().__init__(_core.CharacterMap(code_points(ALPHABET), raw, none, none))

    def judge_cuts(self, gaps: Gaps) -> None:
        gaps.pending[:] = False


def build() -> list[Step]:
    return [Spell()]

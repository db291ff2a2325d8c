"""NFC, NFD, NFKC and NFKD, from the same tables as `tokenizers`."""

from functools import cache, cached_property, partial

from isotok import _core
from isotok.common.strings import Strings
from isotok.text import unicode
from isotok.text.steps import Gaps, Rewrite
from isotok.text.unicode import each


class NormalForm(Rewrite):
    keeps_start = True

    def __init__(self, compatible: bool, composes: bool) -> None:
        self._parts: dict[str, str] = unicode.table("canonical") | (
            unicode.table("compatible") if compatible else {}
        )
        self._marks: dict[str, int] = unicode.table("combining")
        self._composed: dict[str, str] = unicode.table("composed") if composes else {}
        super().__init__(
            _core.NormalForm(
                Strings.of(whole + parts for whole, parts in self._parts.items()),
                Strings.of(mark + chr(rank) for mark, rank in self._marks.items()),
                Strings.of(pair + whole for pair, whole in self._composed.items()),
            )
        )

    def judge_cuts(self, gaps: Gaps) -> None:
        gaps.pending &= each(self._ignores_previous, gaps.before)
        gaps.pending &= each(self._ignores_previous, gaps.after)
        if self._composed:
            gaps.pending &= each(self._ignores_next, gaps.after)
        super().judge_cuts(gaps)

    def _ignores_previous(self, character: str) -> bool:
        first = self._parts.get(character, character)[0]
        is_vowel_or_tail = "\u1161" <= first <= "\u11c2"
        return not (first in self._marks or first in self._halves[1] or is_vowel_or_tail)

    def _ignores_next(self, character: str) -> bool:
        """Whether the first character of its decomposition never composes with what follows."""
        first = self._parts.get(character, character)[0]
        is_hangul = "\u1100" <= first <= "\u1112" or "가" <= first <= "힣"
        return not (first in self._halves[0] or is_hangul)

    @cached_property
    def _halves(self) -> tuple[set[str], set[str]]:
        return {pair[0] for pair in self._composed}, {pair[1] for pair in self._composed}


@cache
def _steps(compatible: bool, composes: bool) -> tuple[NormalForm]:
    return (NormalForm(compatible, composes),)


nfc, nfd = partial(_steps, False, True), partial(_steps, False, False)
nfkc, nfkd = partial(_steps, True, True), partial(_steps, True, False)

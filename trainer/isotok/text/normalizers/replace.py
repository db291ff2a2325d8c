"""Replace: each match of a string or a pattern becomes a fixed text."""

from isotok import _core
from isotok.text import unicode
from isotok.text.normalizers.characters import CharacterMap
from isotok.text.patterns import Pattern
from isotok.text.spec_values import PatternSpec
from isotok.text.steps import Gaps, Rewrite, Step


class Replace(Rewrite):
    def __init__(self, pattern: Pattern, content: str) -> None:
        self._pattern = pattern
        self._content = content
        super().__init__(_core.Replacer(pattern.matcher, content))

    def judge_cuts(self, gaps: Gaps) -> None:
        reach = self._pattern.reach
        gaps.pending &= ~reach.joins(gaps.before, gaps.after)
        for side, matchable, edge in (
            (gaps.before, reach.last, self._content[-1:]),
            (gaps.after, reach.first, self._content[:1]),
        ):
            stays = unicode.within(unicode.only(edge), side)
            gaps.pending &= stays | ~unicode.within(matchable, side)


def build(pattern: PatternSpec, content: str) -> list[Step]:
    if len(literal := pattern.get("String", "")) == 1:
        return [CharacterMap({literal: content})]
    return [Replace(Pattern.of(pattern), content)]

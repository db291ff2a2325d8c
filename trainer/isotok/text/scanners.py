"""The hand-written scanners for well-known splits, and the character classes that they need."""

from collections.abc import Callable
from functools import cache, cached_property

import numpy as np
from numpy.typing import NDArray

from isotok import _core
from isotok._core import CharacterClass as Class
from isotok.common.frozen import frozen_value
from isotok.text import unicode
from isotok.text.patterns.automaton import uses_vectors
from isotok.text.patterns.bimachine import Rule
from isotok.text.steps import Gaps, Splitter, Step


@frozen_value
class _Split:
    rule: str
    classes: tuple[tuple[str, Class], ...] = ()
    """Unicode sets and their classes. A later one overrides an earlier one."""
    rest: Class = Class.OTHER
    digits: int = 1


_BASIC = (("L", Class.LETTER), ("N", Class.NUMBER), ("space", Class.SPACE))
_WITH_MARKS = (*_BASIC, ("M", Class.LETTER))
_CASED = (*_BASIC, ("M", Class.MARK), ("Lu", Class.UPPER), ("Lt", Class.UPPER), ("Ll", Class.LOWER))
_PUNCTUATED = (*_WITH_MARKS, ("P", Class.PUNCTUATION), ("S", Class.PUNCTUATION))
_WHITESPACE = ("whitespace", Class.SPACE)

_SPLITS = {
    "gpt2": _Split("gpt2", _BASIC),
    "llama3": _Split("llama3", _BASIC, digits=3),
    "qwen2": _Split("llama3", _BASIC),
    "multilingual": _Split("llama3", _WITH_MARKS),
    "o200k": _Split("o200k", _CASED),
    "deepseek-v3": _Split("deepseek", _PUNCTUATED),
    "gpt2-marks": _Split("gpt2", _WITH_MARKS),
    "llama3-marks": _Split("llama3", _WITH_MARKS, digits=3),
    "scripts": _Split("scripts", (("M", Class.MARK), ("Nd", Class.NUMBER)), Class.FIRST_SCRIPT),
    "WhitespaceSplit": _Split("runs", (_WHITESPACE,), Class.LETTER),
    "Whitespace": _Split(
        "runs", (("whitespace_word", Class.LETTER), ("whitespace_space", Class.SPACE))
    ),
    "BertPreTokenizer": _Split(
        "runs", (("bert_punctuation", Class.PUNCTUATION), _WHITESPACE), Class.LETTER
    ),
}


class Scanned(Splitter):
    """A well-known split, run by its own scanner. `as_written` builds the equivalent steps."""

    def __init__(self, name: str, as_written: Callable[[], list[Step]]) -> None:
        self._name = name
        self._as_written = as_written

    @property
    def scanner(self) -> _core.Scanner:
        return named_scanner(self._name)

    @cached_property
    def rules(self) -> list[Rule]:
        steps = self._as_written()
        return [rule for step in steps if isinstance(step, Splitter) for rule in step.rules]

    @cached_property
    def on_regex(self) -> list[Step]:
        return [part for step in self._as_written() for part in step.on_regex]

    def judge_cuts(self, gaps: Gaps) -> None:
        for step in self.on_regex:
            step.judge_cuts(gaps)


def named_scanner(name: str) -> _core.Scanner:
    return _build(name, uses_vectors())


@cache
def _build(name: str, vector: bool) -> _core.Scanner:
    split = _SPLITS[name]
    table = np.full(unicode.CODE_POINTS, split.rest, np.uint8)
    if split.rule == "scripts":
        _paint_scripts(table)
    for members, kind in split.classes:
        _paint(table, members, kind)
    if split.rule != "runs":
        table[[ord("\r"), ord("\n")]] = Class.NEWLINE
    if split.rule == "deepseek":
        table[0x3040 : 0x30FF + 1] |= np.uint8(Class.IDEOGRAPHIC)
        table[0x4E00 : 0x9FA5 + 1] |= np.uint8(Class.IDEOGRAPHIC)
    return _core.scanner(split.rule, table, split.digits, vector)


def _paint(table: NDArray[np.uint8], members: str, kind: int) -> None:
    for first, last in unicode.ranges(members).tolist():
        table[first : last + 1] = kind


def _paint_scripts(table: NDArray[np.uint8]) -> None:
    for number, script in enumerate(unicode.scripts(), Class.FIRST_SCRIPT + 1):
        _paint(table, script, number)
    # Japanese words mix all three scripts, and the sign that lengthens a vowel.
    japanese = table[ord("日")]
    _paint(table, "Hiragana", japanese)
    _paint(table, "Katakana", japanese)
    _paint(table, "Common", Class.FIRST_SCRIPT)
    table[ord("ー")] = japanese
    _paint(table, "Inherited", Class.MARK)
    _paint(table, "space", Class.OTHER)
    table[[ord(" "), ord("▁")]] = Class.SPACE

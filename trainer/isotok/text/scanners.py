"""Which pre-tokenizers have a native scanner, and the character classes that each one needs."""

import os
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from isotok import _core
from isotok._core import CharacterClass as Class
from isotok._core import Rule
from isotok.text import unicode
from isotok.text.specs import Spec, flatten
from isotok.text.splits import LINE_PATTERNS, MARKED_PATTERNS, PATTERNS

PORTABLE_VARIABLE = "ISOTOK_PORTABLE"
"""Set this environment variable to 1 to do without vector instructions."""


@dataclass(frozen=True)
class _Split:
    rule: Rule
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
    "gpt2": _Split(Rule.GPT2, _BASIC),
    "llama3": _Split(Rule.LLAMA3, _BASIC, digits=3),
    "qwen2": _Split(Rule.LLAMA3, _BASIC),
    "multilingual": _Split(Rule.LLAMA3, _WITH_MARKS),
    "o200k": _Split(Rule.O200K, _CASED),
    "deepseek-v3": _Split(Rule.DEEPSEEK, _PUNCTUATED),
    "gpt2-marks": _Split(Rule.GPT2, _WITH_MARKS),
    "llama3-marks": _Split(Rule.LLAMA3, _WITH_MARKS, digits=3),
    "lines-1": _Split(Rule.LINES, (("N", Class.NUMBER),)),
    "lines-3": _Split(Rule.LINES, (("N", Class.NUMBER),), digits=3),
    "scripts": _Split(Rule.SCRIPTS, (("M", Class.MARK), ("Nd", Class.NUMBER)), Class.FIRST_SCRIPT),
    "WhitespaceSplit": _Split(Rule.RUNS, (_WHITESPACE,), Class.LETTER),
    "Whitespace": _Split(
        Rule.RUNS, (("whitespace_word", Class.LETTER), ("whitespace_space", Class.SPACE))
    ),
    "BertPreTokenizer": _Split(
        Rule.RUNS, (("bert_punctuation", Class.PUNCTUATION), _WHITESPACE), Class.LETTER
    ),
}
_BY_PATTERNS: dict[tuple[str, ...], str] = {
    **{(p,) if isinstance(p, str) else p: name for name, p in PATTERNS.items()},
    **{(pattern,): f"{name}-marks" for name, pattern in MARKED_PATTERNS.items()},
    **{(pattern,): f"lines-{digits}" for digits, pattern in LINE_PATTERNS.items()},
}


def split_name(pre_tokenizer: Spec | None) -> str | None:
    """The name of the native split that does just what this pre-tokenizer does, if there is one."""
    steps = flatten(pre_tokenizer)
    patterns: list[str] = []
    if steps and steps[-1]["type"] == "ByteLevel":
        to_bytes = steps.pop()
        if to_bytes["add_prefix_space"]:
            return None
        if to_bytes["use_regex"]:
            return None if steps else "gpt2"
    if len(steps) == 1 and steps[0]["type"] in _SPLITS:
        return str(steps[0]["type"])
    for step in steps:
        if step["type"] != "Split" or step["behavior"] != "Isolated" or step["invert"]:
            return None
        # Published files spell CR and LF either way.
        patterns.append(step["pattern"].get("Regex", "").replace("\r\n", r"\r\n"))
    return _BY_PATTERNS.get(tuple(patterns))


def counting_scanner() -> _core.Scanner:
    """The counting-only split, for pipelines that have none of their own."""
    return named_scanner("scripts")


def named_scanner(name: str) -> _core.Scanner:
    return _build(name, os.environ.get(PORTABLE_VARIABLE) != "1")


@cache
def _build(name: str, vector: bool) -> _core.Scanner:
    split = _SPLITS[name]
    table = np.full(unicode.CODE_POINTS, split.rest, np.uint8)
    if split.rule is Rule.SCRIPTS:
        _paint_scripts(table)
    for members, kind in split.classes:
        _paint(table, members, kind)
    if split.rule is not Rule.RUNS:
        table[[ord("\r"), ord("\n")]] = Class.NEWLINE
    if split.rule is Rule.DEEPSEEK:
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

"""Translates patterns between the regex dialects of tokenizer.json and tiktoken.

Each function raises ConfigError, with the reason, for what the other dialect cannot express.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple, NoReturn

from isotok.errors import ConfigError
from isotok.text.patterns.parser import parse
from isotok.text.patterns.reader import shown_pattern
from isotok.text.patterns.tree import can_be_empty

_ESCAPE = r"\\[pPx]\{[^}]*\}|\\[pP].|\\x[0-9a-fA-F]{2}|\\."
_COUNT = r"\{(?:\d+,?\d*|,\d+)\}[+?]?"
_OPENING = r"\(\?(?:[a-zA-Z-]*[:)]|<?[=!]|>|P?<\w+>)"
_CLASS_OPENING = r"\[\^?\]?"
_OUTSIDE = re.compile(rf"{_ESCAPE}|\(\?m:[$^]\)|{_COUNT}|{_OPENING}|{_CLASS_OPENING}|.", re.DOTALL)
_INSIDE = re.compile(rf"{_ESCAPE}|\[:\^?[a-z]+:\]|{_CLASS_OPENING}|--|~~|.", re.DOTALL)
_POSIX_PROPERTY = r"(?i:\\p\{\^?(?:alnum|blank|graph|print|word|xdigit)\})"
_UNTRANSLATABLE = rf"\(\?[a-zA-Z-]*[msxUR][a-zA-Z-]*[:)]|\\[<>Z0]|--|~~|{_POSIX_PROPERTY}"

# \w matches two joiners only in tiktoken, and six numerals (outside a class) only in `tokenizers`.
_JOINERS, _NUMERALS = r"\x{200c}\x{200d}", r"\x{b2}\x{b3}\x{b9}\x{bc}-\x{be}"


class _Atom(NamedTuple):
    text: str
    in_class: bool


def from_tiktoken(pattern: str) -> str:
    """Translate a tiktoken pattern for tokenizer.json.

    In tiktoken, `x{1,3}+` is possessive, `^` and `$` bound the whole text, and `[:alpha:]` is
    ASCII.
    """
    word = rf"\w{_JOINERS}"
    inside = _word_classes(word)
    outside = _word_atoms(word) | {"^": r"\A", "$": r"\z"}
    outside |= {"(?m:^)": r"(?<![^\n])", "(?m:$)": "$"}
    parts: list[str] = []
    opened: list[int] = []
    operand = 0
    for text, in_class in _atoms(pattern):
        if in_class:
            parts.append(inside.get(text) or _portable(text))
            continue
        if text.startswith("(") and not text.endswith(")"):
            opened.append(len(parts))
        elif text == ")" and opened:
            operand = opened.pop()
        elif text.startswith("{") and text.endswith("}+"):
            parts[operand:] = ["(?>", *parts[operand:], text.removesuffix("+")]
            text = ")"
        else:
            operand = len(parts)
        parts.append(outside.get(text) or _portable(text))
    return _checked("".join(parts))


def to_tiktoken(pattern: str) -> str:
    """Translate a pattern of tokenizer.json, where `^` and `$` bound a line, for tiktoken."""
    inside = _word_classes(rf"\w&&[^{_JOINERS}]")
    outside = _word_atoms(rf"\w{_NUMERALS}&&[^{_JOINERS}]")
    outside |= {"^": r"(?m:^)(?!\z)", "$": "(?m:$)"}
    parts = []
    for text, in_class in _atoms(_checked(pattern)):
        if re.fullmatch(r"\[:.*:\]|\(\?m:.\)", text):
            _refuse(pattern, text)
        parts.append((inside if in_class else outside).get(text, text))
    return "".join(parts)


def _word_classes(members: str) -> dict[str, str]:
    return {r"\w": f"[{members}]", r"\W": f"[^{members}]"}


def _word_atoms(members: str) -> dict[str, str]:
    word = f"(?-i:[{members}])"
    return {
        r"\w": word,
        r"\W": f"(?-i:[^{members}])",
        r"\b": f"(?:(?<={word})(?!{word})|(?<!{word})(?={word}))",
        r"\B": f"(?:(?<={word})(?={word})|(?<!{word})(?!{word}))",
    }


def _portable(atom: str) -> str:
    """Rewrite syntax that `tokenizers` lacks or reads differently."""
    for theirs, ours in (
        (r"(\\[pP])(\w)", r"\1{\2}"),
        (r"\\x([89a-fA-F][0-9a-fA-F])", r"\\x{\1}"),
        (r"(\{\d+\})\?", r"\1"),
        (r"\(\?P?<\w+>", "(?:"),
        (r"\[:(\^?)([a-z]+):\]", r"[\1[:\2:]&&[:ascii:]]"),
    ):
        if match := re.fullmatch(theirs, atom):
            return match.expand(ours)
    return atom


def _atoms(pattern: str) -> Iterator[_Atom]:
    at = depth = 0
    while match := (_INSIDE if depth else _OUTSIDE).match(pattern, at):
        text, at = match[0], match.end()
        if re.fullmatch(_UNTRANSLATABLE, text):
            _refuse(pattern, text)
        yield _Atom(text, in_class=depth > 0)
        depth += bool(re.fullmatch(_CLASS_OPENING, text)) - (text == "]" and depth > 0)


def _checked(pattern: str) -> str:
    if can_be_empty(parse(pattern, is_regex=True, for_tiktoken=True)):
        raise ConfigError(
            f"tiktoken fails on an empty match, which {shown_pattern(pattern)} allows."
        )
    return pattern


def _refuse(pattern: str, atom: str) -> NoReturn:
    raise ConfigError(
        f"tiktoken and tokenizers read `{atom}` in the pattern {shown_pattern(pattern)} "
        "differently. Spell out what it stands for."
    )

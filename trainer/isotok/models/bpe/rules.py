"""Conditions on the raw text of a new token."""

import re
from collections.abc import Callable, Iterable

from isotok.models.options import Options, Superwords
from isotok.models.private import is_public
from isotok.text import unicode

Rule = Callable[[bytes], bool]

_CONTINUATIONS = bytes(range(0x80, 0xC0))
_CHARACTER = re.compile(rb"[^\x80-\xbf][\x80-\xbf]*")
_WORD = re.compile(rb" ?[^ ]+| ")
_SPACES = (b" ", "▁".encode())


def of(options: Options, superwords: Superwords | None = None) -> list[Rule]:
    """The rules of a stage. `superwords` is given if the stage's tokens may span words."""
    rules: list[Rule] = []
    if (limit := options.max_token_length) is not None:
        by_bytes = options.byte_level
        rules.append(lambda text: len(text if by_bytes else text.decode()) <= limit)
    if options.forbidden:
        rules.append(options.forbidden.rule())
    if not options.private:
        rules.append(is_public)
    if options.character_boundaries:
        rules.append(keeps_characters_apart)
    if options.extension and options.extension.scripts:
        in_scripts = within_scripts(options.extension.scripts)
        rules.append(for_each_word(in_scripts) if superwords else in_scripts)
    if superwords:
        rules.append(lambda text: len(text.split()) <= superwords.max_words)
    return rules


def keeps_characters_apart(text: bytes) -> bool:
    """Whether a token consists of whole characters, or is a part of a single character."""
    is_fragment = not text[1:].lstrip(_CONTINUATIONS)
    return is_fragment or text.decode(errors="ignore").encode() == text


def for_each_word(rule: Rule) -> Rule:
    return lambda text: all(map(rule, _WORD.findall(text)))


def within_scripts(scripts: Iterable[str]) -> Rule:
    """A rule that allows characters of these scripts, their marks, and one leading space.

    At byte level, the first and the last character may be cut short.
    """
    own = _encoded(scripts)
    allowed = own | _encoded(["Inherited"])
    heads = {character[:cut] for character in own for cut in range(1, len(character))}
    tails = {character[cut:] for character in allowed for cut in range(1, len(character) + 1)}

    def allows(text: bytes) -> bool:
        characters = _CHARACTER.findall(text)
        tail = text[: len(text) - len(text.lstrip(_CONTINUATIONS))]
        if not tail and characters[0] in _SPACES:
            del characters[0]
        cut_short = bool(characters) and characters[-1] in heads
        whole = characters[:-1] if cut_short else characters
        has_own = cut_short or not own.isdisjoint(whole)
        return has_own and tail in tails and allowed.issuperset(whole)

    return allows


def _encoded(scripts: Iterable[str]) -> set[bytes]:
    return {
        chr(code).encode()
        for script in scripts
        for first, last in unicode.ranges(script).tolist()
        for code in range(first, last + 1)
    }

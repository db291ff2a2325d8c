"""The parts of a pattern that stand for one character: escapes, properties and classes."""

import re
from functools import cache

import numpy as np

from isotok.text import unicode
from isotok.text.patterns.reader import Reader
from isotok.text.unicode import Ranges, code_points, complement, intersection, only, ranges, union

_CONTROLS = dict(zip("tnrfvae", "\t\n\r\f\v\a\x1b", strict=True))
_SHORTHANDS = {"d": "Nd", "s": "space", "w": "word", "h": "posix_xdigit"}
_CODE = r"x\{([0-9a-fA-F]{1,8})\}|u([0-9a-fA-F]{4})|x([0-7][0-9a-fA-F]|[0-9a-fA-F](?![0-9a-fA-F]))"


def read_escape(reader: Reader, in_class: bool) -> str | Ranges:
    """Read what follows a backslash, which stands for one character or for a set."""
    if match := reader.take(_CODE):
        code = int(match[match.lastindex or 0], 16)
        if code >= unicode.CODE_POINTS or 0xD800 <= code < 0xE000:
            reader.refuse(f"`\\{match[0]}` is not a character.")
        return chr(code)
    if match := reader.take(r"0[0-7]{0,2}"):
        return chr(int(match[0], 8))
    if match := reader.take(r"([pP])\{(\^?)([^}]*)\}"):
        members = _property(reader, match[3], in_class)
        return complement(members) if (match[1] == "P") != bool(match[2]) else members
    letter = reader.character()
    if letter.isascii() and (name := _SHORTHANDS.get(letter.lower())):
        members = ranges("posix_word" if in_class and name == "word" else name)
        return complement(members) if letter.isupper() else members
    if letter in _CONTROLS or (in_class and letter == "b"):
        return _CONTROLS.get(letter, "\b")
    if letter.isascii() and letter.isalnum():
        reader.refuse(f"regex engines read `\\{letter}` differently. {_remedy(letter)}")
    return letter


def read_class(reader: Reader, ignores_case: bool, depth: int) -> Ranges:
    """Read a character class, from just after its opening bracket."""
    reader.check_depth(depth)
    negated = reader.take(r"\^")
    operands: list[list[Ranges]] = [[only("]")] if reader.take(r"\]") else []]
    while not reader.take(r"\]"):
        if reader.take("&&"):
            operands.append([])
        else:
            operands[-1].append(_read_member(reader, depth))
    if not all(operands):
        reader.refuse("regex engines read `&&` with an empty side differently. Write `\\&`.")
    members = intersection(*(union(*operand) for operand in operands))
    if ignores_case:
        members = with_other_cases(members)
        if not negated and unicode.within(members, _long_folding()).any():
            refuse_long_fold(reader)
    return complement(members) if negated else members


def with_other_cases(members: Ranges) -> Ranges:
    codes, groups = _case_groups()
    found = codes[np.isin(groups, groups[unicode.within(members, codes)])]
    return union(members, np.column_stack([found, found]))


def has_long_fold(text: str) -> bool:
    """Whether `tokenizers`, ignoring case, could match this text with one of another length."""
    folds: dict[str, str] = unicode.table("long_folds")
    leaders = _leaders()
    plain = text.translate(leaders)
    return any(c in text or fold.translate(leaders) in plain for c, fold in folds.items())


def refuse_long_fold(reader: Reader) -> None:
    reader.refuse(
        "when ignoring case, some regex engines match one letter with two (`ß` with `ss`) and "
        "some do not. Move this part out of `(?i)` and list its cases, as in `[sS]`."
    )


def _read_member(reader: Reader, depth: int) -> Ranges:
    first = _read_item(reader, depth)
    if not reader.take(r"-(?!\]|&&)"):
        return only(first) if isinstance(first, str) else first
    last = _read_item(reader, depth)
    if not (isinstance(first, str) and isinstance(last, str) and first <= last):
        reader.refuse("a range must run from one character up to another. Write `\\-` for a dash.")
    return unicode.as_ranges([ord(first), ord(last)])


def _read_item(reader: Reader, depth: int) -> str | Ranges:
    if match := reader.take(r"\[:(\^?)(\w*):\]"):
        if not (match[2].islower() and match[2] in unicode.table("properties")):
            reader.refuse(f"there is no class `{match[0]}`.")
        members = ranges(f"posix_{match[2]}")
        return complement(members) if match[1] else members
    if reader.take(r"\["):
        return read_class(reader, False, depth + 1)
    return read_escape(reader, in_class=True) if reader.take(r"\\") else reader.character()


def _property(reader: Reader, name: str, in_class: bool) -> Ranges:
    table = _properties().get(_loosely(name))
    if table is None:
        reader.refuse(
            f"`{name}` is not a general category, a script or a property that isotok has a "
            "table for. List the characters instead."
        )
    return ranges("word" if table == "posix_word" and not in_class else table)


def _remedy(letter: str) -> str:
    if letter in "pP":
        return "Put the name in braces, as in `\\p{L}`."
    if letter in "xuU":
        return "Write the code point in braces, as in `\\x{e9}`."
    if letter.isdigit() or letter in "kg":
        return "References to groups are not supported."
    return "Spell out what it stands for."


def _loosely(name: str) -> str:
    return re.sub("[ _-]", "", name).lower()


@cache
def _properties() -> dict[str, str]:
    return {_loosely(name): table for name, table in unicode.table("properties").items()}


@cache
def _case_groups() -> tuple[Ranges, Ranges]:
    """Every character that has another case, and the first of its group."""
    groups = unicode.table("case_groups")
    return code_points("".join(groups)), code_points("".join(g[0] * len(g) for g in groups))


@cache
def _leaders() -> dict[int, str]:
    return {ord(c): group[0] for group in unicode.table("case_groups") for c in group}


def _long_folding() -> Ranges:
    return code_points("".join(unicode.table("long_folds")))

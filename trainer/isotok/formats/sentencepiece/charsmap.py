"""Unicode normalization as SentencePiece stores it: rewrite rules in a double-array trie.

It is built from our pinned tables, so its bytes do not depend on what is installed.
"""

import struct
import sys
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cache
from itertools import groupby, permutations, product

from isotok.text import Pipeline
from isotok.text.unicode import ranges

_BLOCK = 256
_OPEN_SLOTS = 2 * _BLOCK
_HAS_VALUE = 1 << 8
_IS_VALUE = 1 << 31


@cache
def compile_charsmap(form: str | None, whitespace_as_space: bool) -> bytes:
    rules = _normalization_rules(form) if form else {}
    if whitespace_as_space:
        spaces = [code for low, high in ranges("whitespace") for code in range(low, high + 1)]
        as_space = dict.fromkeys([*spaces, ord("▁")], " ")
        rules = {chr(code): " " for code in as_space} | rules
        rules = {text: result.translate(as_space) for text, result in rules.items() if text != " "}
    results = bytearray()
    place_of: dict[str, int] = {}
    for result in sorted(set(rules.values())):
        place_of[result] = len(results)
        results += result.encode() + b"\0"
    units = _double_array({text.encode(): place_of[result] for text, result in rules.items()})
    return struct.pack(f"<I{len(units)}I", 4 * len(units), *units) + results


def _normalization_rules(form: str) -> dict[str, str]:
    """The rewrite rules of a normal form. Python's newer tables only suggest what to try."""
    characters = list(map(chr, range(sys.maxunicode + 1)))
    changing = [c for c in characters if not unicodedata.is_normalized("NFKD", c)]
    singles = _changes(form, changing)
    texts = {*_decompositions(changing, singles), *_unordered_marks(characters)}
    return singles | _changes(form, sorted(texts))


def _changes(form: str, texts: list[str]) -> dict[str, str]:
    results = Pipeline({"type": form}, None).normalize("\n".join(texts)).split("\n")
    return {text: result for text, result in zip(texts, results, strict=True) if text != result}


def _decompositions(changing: list[str], singles: Mapping[str, str]) -> Iterator[str]:
    """The ways to write each composed character as a base and marks."""
    look_alikes: defaultdict[str, list[str]] = defaultdict(list)
    for character, result in singles.items():
        if character < "\U00010000":
            look_alikes[result].append(character)
    for parts in _changes("NFD", changing).values():
        base, marks = parts[0], parts[1:]
        for order in map("".join, permutations(marks)) if marks else ():
            yield base + order
            last_step = unicodedata.normalize("NFC", base + order[:-1]) + order[-1]
            if len(last_step) == 2:
                yield from map("".join, product(*([c, *look_alikes[c]] for c in last_step)))


def _unordered_marks(characters: list[str]) -> Iterator[str]:
    """Pairs of marks from one script's block, which normalization may swap."""
    marks = filter(unicodedata.combining, characters)
    for _, block in groupby(marks, lambda mark: ord(mark) >> 7):
        yield from map("".join, permutations(block, 2))


def _double_array(values: Mapping[bytes, int]) -> list[int]:
    """The trie as one array.

    A node's child by byte b is at `base ^ b`, and its value at `base`. No two nodes share a base.
    """
    units = [0] + [_IS_VALUE] * (_BLOCK - 1)
    free: dict[int, None] = dict.fromkeys(range(1, _BLOCK))
    bases: set[int] = {0}

    def find_base(labels: list[int]) -> int:
        while len(free) > _OPEN_SLOTS:  # Giving up on old gaps keeps the search short.
            del free[next(iter(free))]
        for slot in reversed(free):
            base = slot ^ labels[0]
            if base not in bases and all(base ^ label in free for label in labels):
                return base
        free.update(dict.fromkeys(range(len(units), len(units) + _BLOCK)))
        units.extend([_IS_VALUE] * _BLOCK)
        return len(units) - _BLOCK

    def place(slot: int, keys: list[bytes], depth: int) -> None:
        children = {
            label: list(group) for label, group in groupby(keys, lambda key: (key + b"\0")[depth])
        }
        base = find_base(list(children))
        bases.add(base)
        units[slot] |= (slot ^ base) << 10 | (_HAS_VALUE if 0 in children else 0)
        for label, group in children.items():
            del free[base ^ label]
            units[base ^ label] = label or _IS_VALUE | values[group[0]]
        for label, group in children.items():
            if label:
                place(base ^ label, group, depth + 1)

    place(0, sorted(values), 0)
    return units

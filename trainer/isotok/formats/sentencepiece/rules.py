"""Normalizers that apply a SentencePiece character map as SentencePiece does.

SentencePiece replaces the longest key at each place. `Precompiled` alone looks up whole graphemes,
which drops some marks and leaves others uncomposed. So a separator first makes each character a
grapheme. It is taken out again inside the map's longer keys, which NFC then composes.
"""

import base64
from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import lru_cache
from itertools import groupby

import numpy as np

from isotok.errors import InputError
from isotok.text import Pipeline
from isotok.text.specs import Spec

# Code points that Unicode reserves as invisible controls. No text or map holds them.
_SEPARATOR, _FIRST_STAND_IN = "\ufff0", 0xE0200
# What can continue a grapheme that is short enough for `Precompiled` to look up whole.
_JOINERS = "\\p{M}\u200c\u200d\u0e33\u0eb3\uff9e\uff9f\U0001f3fb-\U0001f3ff"
_PREPENDS = "\u0600-\u0605\u06dd\u070f\u0890\u0891\u08e2\u0d4e"
# From here on, the built-in rules overlap, but only in ill-formed runs of vowel signs.
_UNICODE_16_SCRIPTS = "\U00011380"
MAX_REPLACEMENTS = 128
_MAX_NODES, _MAX_KEY_BYTES = 4_000_000, 256


def replace(content: str, **pattern: str) -> Spec:
    return {"type": "Replace", "pattern": pattern, "content": content}


def any_of(texts: Iterable[str]) -> str:
    """A pattern for the longest of these texts."""
    return "|".join(map(_escaped, sorted(texts, key=lambda text: (-len(text), text))))


def normalizers(charsmap: bytes, symbols: tuple[str, ...]) -> tuple[Spec, ...]:
    """The steps that apply a character map. Stand-in characters hide `symbols` from the map."""
    steps = _steps(charsmap)
    changed = [s for s, new in zip(symbols, _applied(steps, symbols), strict=True) if s != new]
    if len(changed) > MAX_REPLACEMENTS:
        raise InputError(
            f"its normalization rules would change over {MAX_REPLACEMENTS} of its "
            f"user_defined_symbols, such as {changed[0]!r}, which tokenizer.json cannot express."
        )
    changed.sort(key=len, reverse=True)
    stand_ins = {symbol: chr(code) for code, symbol in enumerate(changed, _FIRST_STAND_IN)}
    hide = (replace(stand_in, String=symbol) for symbol, stand_in in stand_ins.items())
    show = (replace(symbol, String=stand_in) for symbol, stand_in in stand_ins.items())
    return (*hide, *steps, *show)


def without_helpers(steps: list[Spec]) -> tuple[list[Spec], tuple[str, ...]]:
    """The inverse of `normalizers`: the steps with one plain `Precompiled`, and the symbols."""
    to_map = next((step for step in steps if step["type"] == "Precompiled"), None)
    if to_map is None or replace("", String=_SEPARATOR) not in steps:
        return steps, ()
    stand_ins = [chr(_FIRST_STAND_IN + number) for number in range(MAX_REPLACEMENTS)]
    hidden = (s["pattern"].get("String", "") for s in steps if s.get("content") in stand_ins)
    symbols = tuple(sorted(hidden))
    whole = list(normalizers(base64.b64decode(to_map["precompiled_charsmap"]), symbols))
    for start in range(len(steps)):
        if steps[start : start + len(whole)] == whole:
            return [*steps[:start], to_map, *steps[start + len(whole) :]], symbols
    return steps, ()


@lru_cache(maxsize=4)
def _steps(charsmap: bytes) -> list[Spec]:
    rules = _rules_in(charsmap)
    singles = {ord(key): result for key, result in rules.items() if len(key) == 1}
    spelled = {key: key.translate(singles) for key in rules if len(key) > 1}
    longer = {key: text for key, text in spelled.items() if text != rules[key]}
    texts = sorted(set(longer.values()))
    by_nfc = dict(zip(texts, _applied([{"type": "NFC"}], texts), strict=True))
    composed = {key: text for key, text in longer.items() if by_nfc[text] == rules[key]}
    sequences = set(composed.values())

    later = {character for key in composed for character in key[1:]}
    joiner = f"[{_JOINERS}{_members(later)}]"
    to_map = {"type": "Precompiled", "precompiled_charsmap": base64.b64encode(charsmap).decode()}
    steps = [
        replace(_SEPARATOR, Regex=rf"(?={joiner})(?<=[\s\S])|(?<=[{_PREPENDS}])|(?<=\r)(?=\n)"),
        to_map,
    ]
    if sequences:
        # The last letter of a ligature takes no mark, so a second separator stays after one.
        starts = {key[0] for key in composed}
        bases = {text[0] for text in sequences}
        closed = {chr(code) for code, result in singles.items() if result[-1:] in bases} - starts
        if closed:
            steps.insert(0, replace(_SEPARATOR, Regex=f"(?={joiner})(?<=[{_members(closed)}])"))
        steps += replace("", Regex=_last_separators(sequences)), {"type": "NFC"}
    steps.append(replace("", String=_SEPARATOR))
    others = {key: rules[key] for key in sorted(longer.keys() - composed.keys())}
    return [*_replacements(others, steps), *steps]


def _replacements(rules: dict[str, str], following: list[Spec]) -> list[Spec]:
    """Replace steps for the rules that NFC does not cover: one per result, longest keys first."""
    keys_of: defaultdict[str, list[str]] = defaultdict(list)
    for key in sorted(rules, key=len, reverse=True):
        keys_of[rules[key]].append(key)
    if len(keys_of) > MAX_REPLACEMENTS:
        raise InputError(
            f"over {MAX_REPLACEMENTS} of its normalization rules replace several characters, such "
            f"as {next(iter(rules))!r}, which tokenizer.json cannot express."
        )
    steps = [replace(result, Regex=any_of(keys)) for result, keys in keys_of.items()]
    starts = {(key[:size], rules[key]) for key in rules for size in range(1, len(key))}
    for key, result in zip(rules, _applied([*steps, *following], rules), strict=True):
        # One step takes its own keys from left to right, but two steps would not.
        others = keys_of.keys() - {result} if min(key) < _UNICODE_16_SCRIPTS else ()
        overlaps = any((key[cut:], each) in starts for cut in range(1, len(key)) for each in others)
        if result != rules[key] or overlaps:
            raise InputError(
                f"its normalization rule for {key!r} overlaps another or is rewritten by one, "
                "which tokenizer.json cannot express."
            )
    return steps


def _last_separators(sequences: Collection[str]) -> str:
    """A pattern for the separator before the last character of any of the sequences."""
    rows = {tuple(text) for text in sequences}
    # Rows that differ in only one place become one row, with a class there.
    for place in range(max(map(len, rows))):
        members: defaultdict[tuple[tuple[str, ...], ...], str] = defaultdict(str)
        for row in sorted(rows):
            members[row[:place], row[place + 1 :], ("",) * len(row)] += "".join(row[place:][:1])
        rows = {
            (*before, joined, *after) if joined else (*before, *after)
            for (before, after, _), joined in members.items()
        }
    classes = ([f"[{_members(each)}]" for each in row] for row in sorted(rows))
    around = (f"(?={last})(?<={_SEPARATOR.join(first)}{_SEPARATOR})" for *first, last in classes)
    return f"{_SEPARATOR}(?:{'|'.join(around)})"


def _members(characters: Iterable[str]) -> str:
    """The inside of a character class."""
    numbered = enumerate(sorted(set(characters)))
    runs = (list(run) for _, run in groupby(numbered, lambda each: ord(each[1]) - each[0]))
    ends = ([run[0][1], run[-1][1]][: len(run)] for run in runs)
    return "".join("-".join(map(_escaped, pair)) for pair in ends)


def _escaped(text: str) -> str:
    return "".join(f"\\{c}" if c in r"\.^$|?*+()[]{}-&" else c for c in text)


def _applied(steps: list[Spec], texts: Iterable[str]) -> list[str]:
    """Each text after the steps. They are normalized as one, joined by NUL, which no key has."""
    texts = list(texts)
    return Pipeline(steps, None).normalize("\0".join(texts)).split("\0") if texts else []


def _rules_in(charsmap: bytes) -> dict[str, str]:
    """The rules in a character map's trie, where a node's child by byte b is at `base ^ b`."""
    size = int.from_bytes(charsmap[:4], "little")
    units: list[int] = np.frombuffer(charsmap, "<u4", size // 4, offset=4).tolist()
    results = charsmap[4 + size :]
    bases = [slot ^ (unit >> 10 << (8 if unit & 512 else 0)) for slot, unit in enumerate(units)]
    children: defaultdict[int, list[tuple[bytes, int]]] = defaultdict(list)
    for slot, unit in enumerate(units):
        if unit >> 31 == 0 and unit & 255:
            children[slot ^ unit & 255].append((bytes([unit & 255]), slot))
    rules: dict[str, str] = {}
    pending = [(b"", 0)]
    for _ in range(_MAX_NODES):
        if not pending:
            return rules
        key, slot = pending.pop()
        if len(key) > _MAX_KEY_BYTES:
            break
        if units[slot] & 256:
            start = units[bases[slot]] & 0x7FFFFFFF
            rules[key.decode()] = results[start : results.index(0, start)].decode()
        pending += [(key + label, child) for label, child in children[bases[slot]]]
    raise ValueError("its normalization rules have no end")

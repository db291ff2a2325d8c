"""The tokens of each vocabulary, packed for the page. `vocabulary.js` unpacks them."""

import heapq
import json
import zlib
from base64 import b64encode
from collections.abc import Sequence
from itertools import pairwise

from isotok.byte_level import spell
from isotok.evaluate.report import Entry, Evaluation

_LONGEST_KEPT = 1000
_LEVEL = 3  # The default takes three times as long, and saves a twentieth.


def listings(evaluations: Sequence[Evaluation], room: int) -> list[str]:
    """Within `room` bytes in all. If need be, large vocabularies lose their least used tokens."""
    packed = [_packed(one.entries) for one in evaluations]
    if sum(map(len, packed)) <= room:
        return packed
    # The smallest come first, and leave what they do not need to the others.
    for done, index in enumerate(sorted(range(len(packed)), key=lambda i: len(packed[i]))):
        entries, allowed = evaluations[index].entries, room // (len(packed) - done)
        while len(packed[index]) > allowed and entries:
            entries = _most_telling(
                entries, int(0.97 * len(entries) * allowed / len(packed[index]))
            )
            packed[index] = _packed(entries)
        room -= len(packed[index])
    return packed


def _most_telling(entries: list[Entry], count: int) -> list[Entry]:
    longest = {e.id for e in heapq.nlargest(_LONGEST_KEPT, entries, key=lambda e: e.bytes)}
    ranked = sorted(entries, key=lambda e: (e.id not in longest, -e.uses))
    return sorted(ranked[:count], key=lambda entry: entry.id)


def _packed(entries: list[Entry]) -> str:
    """Columns compress better than rows, and what follows from a token's text is left out."""
    raw = [entry.text.encode() for entry in entries]
    kinds: dict[tuple[str, tuple[str, ...]], int] = {}
    columns = {
        "steps": [b - a for a, b in pairwise([0, *(entry.id for entry in entries)])],
        "texts": [entry.text for entry in entries],
        "spellings": list(map(_spelling, entries, raw)),
        "shorter": [len(text) - entry.bytes for entry, text in zip(entries, raw, strict=True)],
        "uses": [entry.uses for entry in entries],
        "kindOf": [kinds.setdefault((e.script, e.flags), len(kinds)) for e in entries],
        "kinds": list(kinds),
    }
    text = json.dumps(columns, ensure_ascii=False, separators=(",", ":"))
    return b64encode(zlib.compress(text.encode(), _LEVEL)).decode()


def _spelling(entry: Entry, raw: bytes) -> int | str:
    """0 for the text with ▁ for each space, 1 for its byte-level spelling, or else in full."""
    if entry.token == entry.text.replace(" ", "▁"):
        return 0
    return 1 if entry.token == spell(raw) else entry.token

"""The tokens of each vocabulary, packed for the page. `vocabulary.js` unpacks them."""

import heapq
import json
import zlib
from base64 import b64encode
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from operator import sub

from isotok.evaluate.entries import Entries
from isotok.evaluate.report import Evaluation
from isotok.tokenizer_file.spellings import spell_all

_LONGEST_KEPT = 1000
_LEVEL = 3  # The default takes three times as long, and saves a twentieth.


def listings(evaluations: Sequence[Evaluation], room: int) -> list[str]:
    """Within `room` bytes in all. If need be, large vocabularies lose their least used tokens."""
    tables = [Entries.of(one.entries) for one in evaluations]
    with ThreadPoolExecutor(2) as pool:  # One is compressed while the next is prepared.
        packed = list(pool.map(_packed, tables))
    if sum(map(len, packed)) <= room:
        return packed
    # The smallest come first, and leave what they do not need to the others.
    for done, index in enumerate(sorted(range(len(packed)), key=lambda i: len(packed[i]))):
        entries, allowed = tables[index], room // (len(packed) - done)
        while len(packed[index]) > allowed and entries:
            entries = _most_telling(
                entries, int(0.97 * len(entries) * allowed / len(packed[index]))
            )
            packed[index] = _packed(entries)
        room -= len(packed[index])
    return packed


def _most_telling(entries: Entries, count: int) -> Entries:
    rows = range(len(entries))
    longest = set(heapq.nlargest(_LONGEST_KEPT, rows, key=entries.bytes.__getitem__))
    ranked = sorted(rows, key=lambda row: (row not in longest, -entries.uses[row]))
    return entries.take(sorted(ranked[:count]))


def _packed(entries: Entries) -> str:
    """Columns compress better than rows, and what follows from a token's text is left out."""
    raws = list(map(str.encode, entries.texts))
    kinds: dict[tuple[str, tuple[str, ...]], int] = {}
    kind_of_each = zip(entries.scripts, entries.flags, strict=True)
    columns = {
        "steps": list(map(sub, entries.ids, [0, *entries.ids])),
        "texts": entries.texts,
        "spellings": list(map(_spelling, entries.tokens, entries.texts, spell_all(raws))),
        "shorter": list(map(sub, map(len, raws), entries.bytes)),
        "uses": entries.uses,
        "kindOf": [kinds.setdefault(kind, len(kinds)) for kind in kind_of_each],
        "kinds": list(kinds),
    }
    text = json.dumps(columns, ensure_ascii=False, separators=(",", ":"))
    return b64encode(zlib.compress(text.encode(), _LEVEL)).decode()


def _spelling(token: str, text: str, spelled: str) -> int | str:
    """0 for the text with ▁ for each space, 1 for its byte-level spelling, or else in full."""
    if token == text.replace(" ", "▁"):
        return 0
    return 1 if token == spelled else token

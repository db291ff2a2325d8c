"""The list of tokens that the page can search, as gzipped JSON in base64."""

import gzip
import heapq
import json
from base64 import b64encode
from collections.abc import Sequence

from isotok.evaluate.entries import Entries
from isotok.evaluate.report import Evaluation

_LONGEST_KEPT = 1000
_LEVEL = 3  # Higher levels take several times as long, and save little.


def listings(evaluations: Sequence[Evaluation], budget: int) -> list[str]:
    """A listing for each tokenizer, within `budget` bytes in all.

    If the listings do not fit, the largest vocabularies lose their least used tokens.
    """
    tables = [Entries.of(one.entries) for one in evaluations]
    compressed, count = list(map(_compress, tables)), max(map(len, tables))
    while count and (size := sum(map(len, compressed))) > budget:
        count = int(0.97 * count * budget / size)
        compressed = [_compress(_shortened(table, count)) for table in tables]
    return compressed


def _shortened(entries: Entries, count: int) -> Entries:
    """At most `count` tokens: the very longest, and then the most used."""
    rows = range(len(entries))
    longest = set(heapq.nlargest(_LONGEST_KEPT, rows, key=entries.bytes.__getitem__))
    ranked = sorted(rows, key=lambda row: (row not in longest, -entries.uses[row]))
    return entries.take(sorted(ranked[:count]))


def _compress(entries: Entries) -> str:
    text = json.dumps(vars(entries), ensure_ascii=False, separators=(",", ":"))
    return b64encode(gzip.compress(text.encode(), _LEVEL, mtime=0)).decode()

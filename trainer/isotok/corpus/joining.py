"""Applies `join` to records that hold several texts, a whole column at a time."""

import numpy as np
from numpy.typing import NDArray

from isotok.common.strings import Strings
from isotok.corpus.shards import Reading
from isotok.errors import InputError

Rows = NDArray[np.int64]


def joined(texts: Strings, rows: Rows, between: str) -> tuple[Strings, Rows]:
    """One text for each distinct row, and those rows. `rows` gives each text's row, ascending."""
    firsts = np.flatnonzero(np.diff(rows, prepend=-1))
    if len(firsts) == len(rows):
        return texts, rows
    # Each text follows a separator, which is empty before the first text of a row.
    order = np.full(2 * len(rows), len(rows))
    order[1::2], order[2 * firsts] = np.arange(len(rows)), len(rows) + 1
    parts = Strings.concat([texts, Strings.of([between, ""])]).take(order)
    return Strings(parts.offsets[np.append(2 * firsts, len(order))], parts.data), rows[firsts]


def first_with_several(rows: Rows) -> int | None:
    """The first row that holds more than one text."""
    repeated = rows[1:][rows[1:] == rows[:-1]]
    return int(repeated[0]) if len(repeated) else None


def needs_join(place: str, reading: Reading) -> InputError:
    return InputError(
        f"{place}: {reading.field!r} holds several texts, and each would end as if it were a "
        'document. Set `join` to what belongs between them, such as "\\n" or "".'
    )

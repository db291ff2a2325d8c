"""Joins neighbouring pieces, so that no shard has under half the mean tokens of its group.

Assignments are made even in bytes first, so most pieces become shards with no id copied.
"""

from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np

from isotok import storage
from isotok.common.stopping import interruptible
from isotok.dataset.scanning import ShardReader
from isotok.engine import Yields
from isotok.token_shards.disk_thread import DiskThread
from isotok.token_shards.formats import StoredShard, format_named
from isotok.token_shards.options import ShardLayout
from isotok.token_shards.receipts import Piece
from isotok.token_shards.spool import read_spooled
from isotok.token_shards.writing import open_files


class Join(NamedTuple):
    """Pieces to copy into one piece, which is staged under `name`."""

    name: str
    pieces: list[Piece]
    size: int


def even_runs(sizes: Sequence[int], least: float, share: float) -> list[slice]:
    """Divide items into consecutive runs, each of at least `share` times the runs' mean size.

    If there are several runs, each also has the size `least`.
    """
    totals = [0, *accumulate(sizes)]
    bounds = list(range(len(totals)))
    while sizes:
        kept = [0]
        for bound in bounds[1:]:
            if totals[bound] - totals[kept[-1]] >= least:
                kept.append(bound)
        bounds = [0, *kept[1:-1], len(sizes)]  # What is left over goes to the last run.
        least = share * totals[-1] / (len(bounds) - 1)
        if all(totals[stop] - totals[start] >= least for start, stop in pairwise(bounds)):
            break
    return [slice(*pair) for pair in pairwise(bounds)]


def join_each(
    output: str, layout: ShardLayout, reader: ShardReader, joins: Iterable[Join]
) -> Yields[Any, dict[str, Piece]]:
    """The task that copies pieces together. Returns each new piece by its name."""
    yield from ()
    joined, dtype, read = {}, np.dtype(layout.dtype), format_named(layout.format).read
    with DiskThread() as disk:
        for name, pieces, _ in joins:
            joined[name] = whole = Piece(name, "")
            with open_files(disk, output, layout, whole) as append:
                for piece in pieces:
                    stored = StoredShard(storage.join(output, piece.prefix), dtype, None)
                    parts = read_spooled(output, piece, dtype) if piece.segments else read(stored)
                    for tokens in interruptible(parts):
                        append(tokens)
    return joined

"""One file that holds the pieces of all an assignment's groups, so that one pass serves them all.

It is a series of segments. Each holds some ids of one piece, and then their documents' ends.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from isotok import storage
from isotok.token_shards.formats import Append, Sink, Tokens
from isotok.token_shards.receipts import Piece

SUFFIX = ".spool"
_MOST_HELD = 2**24
_ARRAY_OVERHEAD = 400  # The bytes of the Python objects in one `Tokens`.


class Spool:
    """Holds each piece's ids until enough have gathered, and then writes a segment for each."""

    def __init__(self, sink: Sink) -> None:
        self._sink = sink
        self._held: dict[int, tuple[Piece, list[Tokens]]] = {}
        self._held_bytes = self._offset = 0

    @contextmanager
    def open(self, piece: Piece) -> Iterator[Append]:
        def append(tokens: Tokens) -> None:
            self._held.setdefault(id(piece), (piece, []))[1].append(tokens)
            self._held_bytes += tokens.ids.nbytes + tokens.ends.nbytes + _ARRAY_OVERHEAD
            if self._held_bytes > _MOST_HELD:
                self.flush()

        yield append

    def flush(self) -> None:
        for piece, parts in self._held.values():
            start, count, ends = self._offset, 0, []
            for part in parts:
                self._offset += self._sink.write(part.ids)
                ends.append(part.ends + count)
                count += len(part.ids)
            self._offset += self._sink.write(all_ends := np.concatenate(ends))
            piece.segments.append((start, count, len(all_ends)))
        self._held, self._held_bytes = {}, 0


def read_spooled(output: str, piece: Piece, dtype: np.dtype[Any]) -> Iterator[Tokens]:
    with storage.open_input(storage.join(output, piece.files[0]["path"])) as stream:
        for offset, ids, ends in piece.segments:
            stream.seek(offset)
            data = stream.read(ids * dtype.itemsize + ends * 8)
            first_end = ids * dtype.itemsize
            yield Tokens(
                np.frombuffer(data, dtype, ids), np.frombuffer(data, np.int64, ends, first_end)
            )

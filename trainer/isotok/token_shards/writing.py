"""Writes the documents of one assignment as pieces, and hashes each file on the way."""

import hashlib
import io
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import partial
from typing import Any

import numpy as np

from isotok import storage
from isotok.common.frozen import frozen_value
from isotok.corpus import Batch
from isotok.token_shards import spool
from isotok.token_shards.disk_thread import DiskThread
from isotok.token_shards.encoding import DocumentEncoder
from isotok.token_shards.formats import Append, ShardFiles, Tokens, format_named
from isotok.token_shards.options import ShardLayout
from isotok.token_shards.receipts import Piece
from isotok.tokenizer import Tokenizer

# Input can hold far more than its stored size suggests, and an index must fit in memory.
MOST_DOCUMENTS = 2**21

_OpenPiece = Callable[[Piece], AbstractContextManager[Append]]


@frozen_value
class ShardWriter:
    output: str
    tokenizer: Tokenizer
    layout: ShardLayout

    def write(
        self, disk: DiskThread, name: str, batches: Iterable[Batch], is_by_group: bool
    ) -> list[Piece]:
        """Encode batches into a piece in the shards' format, or into a spool of each group's."""
        if not is_by_group:
            open_piece = partial(open_files, disk, self.output, self.layout)
            return self._encode(name, (("", batch) for batch in batches), open_piece)
        whole = Piece(name, "")
        with _create(disk, self.output, whole, spool.SUFFIX) as sink:
            shared = spool.Spool(sink)
            pieces = self._encode(name, ((batch.group, batch) for batch in batches), shared.open)
            shared.flush()
        for piece in pieces:
            piece.files = whole.files
        return pieces

    def _encode(
        self, name: str, batches: Iterable[tuple[str, Batch]], open_piece: _OpenPiece
    ) -> list[Piece]:
        encoders: dict[str, DocumentEncoder] = {}
        series: dict[str, _Series] = {}
        full_at = format_named(self.layout.format).full_at
        with ExitStack() as stack:
            for group, batch in batches:
                if group not in encoders:
                    series[group] = stack.enter_context(_Series(name, group, open_piece, full_at))
                    encoders[group] = DocumentEncoder(
                        self.tokenizer, self.layout, series[group].add
                    )
                encoders[group].add(batch)
            for encoder in encoders.values():
                encoder.finish()
        return [piece for group in sorted(series) for piece in series[group].pieces]


def open_files(
    disk: DiskThread, output: str, layout: ShardLayout, piece: Piece
) -> AbstractContextManager[Append]:
    """Open a piece in the shards' format. Its `files` are filled in as they close."""
    files = ShardFiles(partial(_create, disk, output, piece), np.dtype(layout.dtype))
    return format_named(layout.format).open(files)


class _Series(ExitStack):
    """The pieces of one group: nearly always one. It holds the files of the piece that is open."""

    def __init__(self, name: str, group: str, open_piece: _OpenPiece, full_at: int) -> None:
        super().__init__()
        self._name, self._group, self._open_piece, self._full_at = name, group, open_piece, full_at
        self._append: Append | None = None
        self.pieces: list[Piece] = []

    def add(self, tokens: Tokens) -> None:
        ids, ends = tokens
        while len(ids) or len(ends):
            if self._append is None:
                self.pieces.append(Piece(f"{self._name}-{len(self.pieces)}", self._group))
                self._append = self.enter_context(self._open_piece(self.pieces[-1]))
            piece = self.pieces[-1]
            last = min(
                int(ends.searchsorted(self._full_at - piece.tokens)),
                MOST_DOCUMENTS - piece.documents - 1,
            )
            is_full = last < len(ends)
            cut = int(ends[last]) if is_full else len(ids)
            self._append(Tokens(ids[:cut], ends[: last + 1]))
            piece.tokens += cut
            piece.documents += min(last + 1, len(ends))
            ids, ends = ids[cut:], ends[last + 1 :] - cut
            if is_full:
                self.close()
                self._append = None


@contextmanager
def _create(disk: DiskThread, output: str, piece: Piece, suffix: str) -> Iterator["_Hashing"]:
    path = piece.prefix + suffix
    with disk.create(storage.join(output, path)) as append:
        yield (sink := _Hashing(append))
    piece.files.append({"path": path, "bytes": sink.size, "sha256": sink.hash.hexdigest()})


class _Hashing(io.RawIOBase):
    def __init__(self, append: Callable[[Any], None]) -> None:
        self._append = append
        self.hash = hashlib.sha256()
        self.size = 0

    def writable(self) -> bool:
        return True

    def write(self, data: Any, /) -> int:
        self.hash.update(data)
        self._append(data)
        self.size += (count := memoryview(data).nbytes)
        return count

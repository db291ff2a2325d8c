"""Parquet, with a document's ids in `input_ids` and its number within the shard in `document`."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from isotok import storage
from isotok.errors import first_line
from isotok.token_shards.formats import (
    Append,
    Manifest,
    ShardFiles,
    ShardFormat,
    StoredShard,
    Tokens,
)

_SCHEMA = pa.schema([("input_ids", pa.list_(pa.int32())), ("document", pa.int64())])
_GROUP_TOKENS = 2**21
"""A row group ends with the first document to reach this many tokens, or at twice as many. Only
a document that is itself longer than this can thus go on in another row."""


class _RowGroups:
    def __init__(self, writer: pq.ParquetWriter) -> None:
        self._writer = writer
        self._held: list[Tokens] = []  # Their ends count from the first id that is held.
        self._size = self._documents = 0

    def append(self, tokens: Tokens) -> None:
        self._held.append(Tokens(tokens.ids, tokens.ends + self._size))
        self._size += len(tokens.ids)
        self.write_while(2 * _GROUP_TOKENS)

    def write_while(self, least: int) -> None:
        while self._size >= least:
            ids, ends = map(np.concatenate, zip(*self._held, strict=True))
            later = ends[ends >= _GROUP_TOKENS]
            cut = min(int(later[0]) if len(later) else len(ids), 2 * _GROUP_TOKENS)
            offsets = np.concatenate([[0], ends[ends < cut], [cut]]).astype(np.int32)
            numbers = np.arange(len(offsets) - 1) + self._documents
            rows = pa.ListArray.from_arrays(offsets, ids[:cut])
            self._writer.write_table(pa.table([rows, numbers], schema=_SCHEMA), len(rows))
            self._documents += int((ends <= cut).sum())
            self._held, self._size = [Tokens(ids[cut:], ends[ends > cut] - cut)], len(ids) - cut


@contextmanager
def _open(files: ShardFiles) -> Iterator[Append]:
    options = {"compression": "zstd", "write_page_checksum": True, "write_statistics": False}
    with files.create(".parquet") as data, pq.ParquetWriter(data, _SCHEMA, **options) as writer:
        groups = _RowGroups(writer)
        yield groups.append
        groups.write_while(1)


def _read(shard: StoredShard) -> Iterator[Tokens]:
    """A document ends where a row starts the next, since it may take several rows."""
    previous = 0
    with storage.open_input(f"{shard.prefix}.parquet") as stream:
        try:
            file = pq.ParquetFile(stream, page_checksum_verification=True)
            for group in range(file.num_row_groups):
                table = file.read_row_group(group, use_threads=False).cast(_SCHEMA)
                rows, numbers = table["input_ids"].combine_chunks(), table["document"].to_numpy()
                starts = rows.offsets.to_numpy()[:-1][np.diff(numbers, prepend=previous) != 0]
                yield Tokens(rows.flatten().to_numpy(), starts.astype(np.int64))
                previous = numbers[-1]
        except (pa.ArrowException, OSError, ValueError) as error:
            raise shard.fault(".parquet", first_line(error)) from None
    yield Tokens(np.empty(0, shard.dtype), np.zeros(1, np.int64))


def _usage(folder: str, manifest: Manifest) -> list[str]:
    return [f"Read the column input_ids of the Parquet files in {storage.join(folder, 'train')}."]


FORMAT = ShardFormat(_open, _read, {"int32": 2**31}, _usage)

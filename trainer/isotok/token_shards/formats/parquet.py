"""Parquet, with a document's ids in `input_ids` and its number within the shard in `document`."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from isotok.token_shards.formats import Append, ShardFiles, ShardFormat, Tokens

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


FORMAT = ShardFormat(_open, {"int32": 2**31})

"""Reads the row groups of a Parquet file whose data starts in a range of its bytes."""

from collections.abc import Iterator
from itertools import accumulate

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from isotok.corpus.arrow_columns import Rows, add_decoded
from isotok.corpus.batches import BATCH_BYTES
from isotok.corpus.compression import check_expansion
from isotok.corpus.shards import FileRange

_MOST_ROWS = 4096
_LIST_LEVELS = {"list", "element", "item", "array", "bag", "array_element"}


def tables(
    file: pq.ParquetFile, span: FileRange, paths: list[list[str]]
) -> Iterator[tuple[pa.RecordBatch, Rows]]:
    """Yield record batches of the fields at `paths`, with row numbers. None spans row groups."""
    metadata = file.metadata
    leaves = _leaves(file, paths)
    row, decoded, rows = 1, 0, 1
    for number, start in enumerate(group_starts(metadata)):
        group = metadata.row_group(number)
        is_owned = span.start <= start and (start < span.stop or span.stop == span.file.size)
        if not is_owned or not group.num_rows:
            row += group.num_rows
            continue
        size = sum(group.column(leaf).total_uncompressed_size for leaf in leaves)
        check_expansion(span.file.path, span.file.size, size)
        most = max(1, min(_MOST_ROWS, BATCH_BYTES * group.num_rows // max(size, 1)))
        for table in file.reader.iter_batches(min(rows, most), [number], leaves, use_threads=False):
            # Dictionary encoding can make text far larger than the size that is recorded.
            decoded = add_decoded(decoded, table, span.file)
            fitting = BATCH_BYTES * len(table) // max(sum(map(_text_bytes, table.columns)), 1)
            rows = max(1, min(fitting, 4 * rows, _MOST_ROWS))
            file.reader.set_batch_size(min(rows, most))
            yield table, np.arange(row, row + len(table))
            row += len(table)


def _text_bytes(array: pa.Array) -> int:
    """The approximate size of a column once its dictionaries are expanded."""
    if pa.types.is_dictionary(array.type):
        return _text_bytes(array.dictionary) * len(array) // max(len(array.dictionary), 1)
    if pa.types.is_struct(array.type):
        return sum(_text_bytes(array.field(n)) for n in range(array.type.num_fields))
    if pa.types.is_nested(array.type):
        return _text_bytes(array.values)
    return int(array.get_total_buffer_size())


def group_starts(metadata: pq.FileMetaData) -> list[int]:
    """The approximate offset of each row group. Sizes are summed, as recorded offsets vary."""
    groups = map(metadata.row_group, range(metadata.num_row_groups))
    sizes = (
        sum(group.column(leaf).total_compressed_size for leaf in range(group.num_columns))
        for group in groups
    )
    return [0, *accumulate(sizes)][:-1]


def _leaves(file: pq.ParquetFile, paths: list[list[str]]) -> list[int]:
    """The Parquet columns that hold some fields. Their paths have extra names for each list."""

    def bare(path: list[str]) -> list[str]:
        return [path[0], *(name for name in path[1:] if name not in _LIST_LEVELS)]

    stored = list(enumerate(file.reader.column_paths))
    leaves: set[int] = set()
    for path in paths:
        exact = [leaf for leaf, names in stored if bare(names) == bare(path)]
        leaves.update(exact or [leaf for leaf, names in stored if names[0] == path[0]])
    return sorted(leaves)

"""Parquet. A piece owns the row groups whose data starts in its range."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import accumulate

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from isotok.corpus.arrow_columns import Columns, Rows
from isotok.corpus.batches import BATCH_BYTES, Batch
from isotok.corpus.compression import check_expansion
from isotok.corpus.formats.arrow import refusing_damage
from isotok.corpus.formats.request import Request
from isotok.corpus.input_file import InputFile
from isotok.corpus.python_records import refuse_counts
from isotok.corpus.shards import FileRange

_MOST_ROWS = 4096
_LIST_LEVELS = {"list", "element", "item", "array", "bag", "array_element"}


def read(request: Request) -> Iterator[Batch]:
    from isotok.corpus import counts_file
    from isotok.corpus.formats import counts

    with open_parquet(request.content) as file:
        if counts_file.is_ours(file):
            yield from counts_file.read(file, request)
        elif request.reading.format == "counts":
            yield from counts.read_parquet(file, request)
        else:
            path, schema = request.piece.file.path, file.schema_arrow
            columns = Columns(schema, request.reading, request.faults())
            refuse_counts(path, schema.names, request.reading, "parquet")
            for table, numbers in tables(file, request.piece, columns.paths):
                yield from columns.batches(table, numbers)


def cuts(content: InputFile, size: int) -> list[int]:
    """Where to cut the file into pieces of whole row groups."""
    with open_parquet(content) as file:
        found = [0]
        for start in _starts(file.metadata)[1:]:
            if size <= start - found[-1] and start < content.file.size:
                found.append(start)
    return found[1:]


@contextmanager
def open_parquet(content: InputFile) -> Iterator[pq.ParquetFile]:
    with content.binary() as stream, refusing_damage(content.file.path, "Parquet"):
        yield pq.ParquetFile(
            stream, buffer_size=BATCH_BYTES, pre_buffer=False, page_checksum_verification=True
        )


def tables(
    file: pq.ParquetFile, piece: FileRange, paths: list[list[str]]
) -> Iterator[tuple[pa.RecordBatch, Rows]]:
    """Batches of some fields, each within one row group, with the numbers of their rows."""
    metadata = file.metadata
    leaves = _leaves(file, paths)
    row, decoded = 1, 0
    for number, start in enumerate(_starts(metadata)):
        group = metadata.row_group(number)
        is_owned = piece.start <= start and (start < piece.stop or piece.stop == piece.file.size)
        if not is_owned or not group.num_rows:
            row += group.num_rows
            continue
        size = sum(group.column(leaf).total_uncompressed_size for leaf in leaves)
        check_expansion(piece.file.path, piece.file.size, size)
        rows = max(1, min(_MOST_ROWS, BATCH_BYTES * group.num_rows // max(size, 1)))
        for table in file.reader.iter_batches(rows, [number], leaves, use_threads=False):
            # A dictionary makes text far larger than the size that is recorded.
            decoded += table.get_total_buffer_size()
            check_expansion(piece.file.path, piece.file.size, decoded)
            yield table, np.arange(row, row + len(table))
            row += len(table)


def _starts(metadata: pq.FileMetaData) -> list[int]:
    """Where each row group starts, near enough: writers disagree on the offsets they record."""
    groups = map(metadata.row_group, range(metadata.num_row_groups))
    sizes = (
        sum(group.column(leaf).total_compressed_size for leaf in range(group.num_columns))
        for group in groups
    )
    return [0, *accumulate(sizes)][:-1]


def _leaves(file: pq.ParquetFile, paths: list[list[str]]) -> list[int]:
    """The stored columns that hold some fields. Their own paths also name the levels of lists."""

    def bare(path: list[str]) -> list[str]:
        return [path[0], *(name for name in path[1:] if name not in _LIST_LEVELS)]

    stored = list(enumerate(file.reader.column_paths))
    leaves: set[int] = set()
    for path in paths:
        exact = [leaf for leaf, names in stored if bare(names) == bare(path)]
        leaves.update(exact or [leaf for leaf, names in stored if names[0] == path[0]])
    return sorted(leaves)

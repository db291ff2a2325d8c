"""Parquet: a table of documents, a table of counts, or a file that `isotok count` wrote."""

from collections.abc import Iterator
from contextlib import contextmanager

import pyarrow.parquet as pq

from isotok.corpus import counts_file
from isotok.corpus.arrow_columns import Columns, refusing_damage
from isotok.corpus.batches import BATCH_BYTES, Batch
from isotok.corpus.formats import counts
from isotok.corpus.input_file import InputFile
from isotok.corpus.range_reader import RangeReader
from isotok.corpus.records import refuse_counts
from isotok.corpus.row_groups import group_starts, tables


def read(reader: RangeReader) -> Iterator[Batch]:
    with open_parquet(reader.opened) as file:
        if counts_file.is_ours(file):
            yield from counts_file.read(file, reader)
        elif reader.reading.format == "counts":
            yield from counts.read_parquet(file, reader)
        else:
            columns = Columns(file.schema_arrow, reader.reading, reader.by_row())
            refuse_counts(reader.path, file.schema_arrow.names, reader.reading, "parquet")
            for table, numbers in tables(file, reader.span, columns.paths):
                yield from columns.batches(table, numbers)


def cuts(opened: InputFile, size: int) -> list[int]:
    """Where to cut the file into ranges of whole row groups."""
    if opened.codec:
        return []
    with open_parquet(opened) as file:
        found = [0]
        for start in group_starts(file.metadata)[1:]:
            if size <= start - found[-1] and start < opened.file.size:
                found.append(start)
    return found[1:]


@contextmanager
def open_parquet(opened: InputFile) -> Iterator[pq.ParquetFile]:
    with opened.binary() as stream, refusing_damage(opened.file.path, "Parquet"):
        yield pq.ParquetFile(
            stream, buffer_size=BATCH_BYTES, pre_buffer=False, page_checksum_verification=True
        )

"""The file that `isotok count` writes: split words, unweighted, by source and group.

The file is Parquet with the columns `word` and `count`. Each part (a source and a group) is a run
of whole row groups in canonical order. The metadata has the format version, the pipeline's
fingerprint, and each part's names and sizes.

pyarrow is imported inside the functions, so that a run on plain text starts without it.
"""

from __future__ import annotations

import json
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate
from typing import TYPE_CHECKING, Any, NamedTuple

from isotok import _core, storage
from isotok.common.word_table import WordTable
from isotok.corpus.batches import Batch
from isotok.corpus.range_reader import RangeReader
from isotok.errors import InputError

if TYPE_CHECKING:
    import pyarrow as pa
    import pyarrow.parquet as pq

FORMAT_VERSION = 1

_KEY = b"isotok"
_KINDS = {"source": str, "group": str, "documents": int, "bytes": int, "words": int}
_ROW_GROUP_WORDS = 1 << 18


class GroupCounts(NamedTuple):
    """The word counts of one group of one source."""

    source: str
    group: str
    documents: int
    size: int
    """The bytes of the text."""
    chunks: Iterable[WordTable]
    """The words and their counts, in canonical order."""


def write(path: str, fingerprint: str, parts: Iterable[GroupCounts]) -> None:
    """Write a counts file, a row group at a time. Where the chunks end changes no byte."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    schema = pa.schema([("word", pa.binary()), ("count", pa.uint64())])
    options = {"compression": "zstd", "use_dictionary": False, "write_page_checksum": True}
    listed = []
    with (
        storage.open_output(path) as stream,
        pq.ParquetWriter(stream, schema, store_schema=False, **options) as writer,
    ):
        for source, group, documents, size, chunks in parts:
            words = 0
            for rows in _row_groups(chunks):
                writer.write_table(rows.cast(schema), _ROW_GROUP_WORDS)
                words += len(rows)
            listed.append(dict(zip(_KINDS, (source, group, documents, size, words), strict=True)))
        header = {"format_version": FORMAT_VERSION, "pipeline": fingerprint, "parts": listed}
        writer.add_key_value_metadata({_KEY: json.dumps(header)})


def _row_groups(chunks: Iterable[WordTable]) -> Iterator[pa.Table]:
    import pyarrow as pa

    held = WordTable.of({}).to_arrow()
    for chunk in chunks:
        held = pa.concat_tables([held, chunk.to_arrow()])
        while len(held) >= _ROW_GROUP_WORDS:
            yield held.slice(0, _ROW_GROUP_WORDS).combine_chunks()
            held = held.slice(_ROW_GROUP_WORDS)
    if len(held):
        yield held.combine_chunks()


def is_ours(file: pq.ParquetFile) -> bool:
    """Whether `isotok count` wrote this Parquet file."""
    return _KEY in (file.metadata.metadata or {})


def is_unedited(file: pq.ParquetFile) -> bool:
    """Whether a counts file is still as `isotok count` wrote it.

    A program that saves Parquet again either drops isotok's metadata or adds its own beside it.
    """
    return list(file.metadata.metadata or ()) == [_KEY]


def is_at(path: str, test: Callable[[pq.ParquetFile], bool] = is_ours) -> bool:
    """Whether the file at this path is Parquet and passes `test`: by default, a counts file."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        with storage.open_input(path) as stream:
            return test(pq.ParquetFile(stream))
    except (OSError, pa.ArrowException):
        return False


def read(file: pq.ParquetFile, reader: RangeReader) -> Iterator[Batch]:
    """The words in the reader's range of a counts file, with their counts as `repeats`."""
    from isotok.corpus.row_groups import tables

    path = reader.path
    parts = _parts(file, reader)
    several = len({part["source"] for part in parts}) > 1
    by_source = reader.reading.group_by == "source"
    groups = [
        part["source"] if by_source or (several and not part["group"]) else part["group"]
        for part in parts
    ]
    if reader.span.start == 0:
        for group, part in zip(groups, parts, strict=True):
            reader.report.documents[group] += part["documents"]
            reader.report.bytes[group] += part["bytes"]
    ends = list(accumulate(part["words"] for part in parts))
    for rows, numbers in tables(file, reader.span, [["word"], ["count"]]):
        index = bisect_right(ends, int(numbers[0]) - 1)
        has_nulls = any(column.null_count for column in rows.columns)
        table = WordTable.from_arrow(rows)
        if numbers[-1] > ends[index] or has_nulls or len(_core.find_bad_rows(table.words)):
            raise _edited(path)
        yield Batch(table.words, groups[index], repeats=table.counts, split=True)


def _parts(file: pq.ParquetFile, reader: RangeReader) -> list[dict[str, Any]]:
    """The parts that the metadata lists. Refuses a file that is edited or does not fit the run."""
    path, schema = reader.path, file.schema_arrow
    try:
        header = json.loads(file.metadata.metadata[_KEY])
        if (version := header["format_version"]) == FORMAT_VERSION:
            fingerprint = header["pipeline"]
            parts = [{k: kind(part[k]) for k, kind in _KINDS.items()} for part in header["parts"]]
    except (ValueError, KeyError, TypeError, RecursionError):
        raise _edited(path) from None
    if version != FORMAT_VERSION:
        raise InputError(
            f"{path} is in version {version} of the counts format, and this isotok reads version "
            f"{FORMAT_VERSION}. Upgrade isotok, or count again."
        )
    columns = [(field.name, str(field.type)) for field in schema]
    is_complete = sum(part["words"] for part in parts) == file.metadata.num_rows
    is_sized = all(part["bytes"] > 0 and part["words"] >= 0 for part in parts)
    if columns != [("word", "binary"), ("count", "uint64")] or not (is_complete and is_sized):
        raise _edited(path)
    if fingerprint != reader.pipeline.fingerprint:
        raise InputError(
            f"{path} was counted with another pipeline (normalizer, pre-tokenizer or added "
            "tokens). Use the config that counted it, or count again."
        )
    if reader.filter:
        raise InputError(
            f"{path} holds words, not documents, so `deduplicate_lines`, `deduplicate`, `holdout`, "
            "`sample`, `max_bytes` and `truncate` cannot apply to it. Give those when counting."
        )
    return parts


def _edited(path: str) -> InputError:
    return InputError(f"{path} is not as `isotok count` wrote it. Count again.")

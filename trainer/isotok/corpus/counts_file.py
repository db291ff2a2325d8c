"""Our own counts: split words, unweighted and unfiltered, by source and group.

The file is Parquet with the columns `word` and `count`. Each part (a source and a group) is a run
of whole row groups in canonical order. The metadata has the format version, the pipeline's
fingerprint, and each part's names and sizes.
"""

from __future__ import annotations

import json
from bisect import bisect_right
from collections.abc import Iterator, Mapping
from itertools import accumulate
from typing import TYPE_CHECKING, Any

from isotok import _core, storage
from isotok.corpus.batches import Batch
from isotok.errors import InputError
from isotok.words import WordTable

if TYPE_CHECKING:
    import pyarrow.parquet as pq

    from isotok.corpus.formats.request import Request

FORMAT_VERSION = 1

_KEY = b"isotok"
_ROW_GROUP_WORDS = 1 << 20

Part = tuple[str, str]
"""The name of a source, and a group within it."""


def write(
    path: str, fingerprint: str, tables: Mapping[Part, WordTable], sizes: Mapping[Part, int]
) -> None:
    """Store canonical tables, with the bytes of text behind each, for one pipeline."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    keys = sorted(tables)
    parts = [
        {"source": key[0], "group": key[1], "words": len(tables[key]), "bytes": sizes.get(key, 0)}
        for key in keys
    ]
    header = {"format_version": FORMAT_VERSION, "pipeline": fingerprint, "parts": parts}
    schema = pa.schema([("word", pa.binary()), ("count", pa.uint64())], {_KEY: json.dumps(header)})
    sink = pa.BufferOutputStream()
    options = {"compression": "zstd", "use_dictionary": False, "write_page_checksum": True}
    with pq.ParquetWriter(sink, schema, **options) as writer:
        for key in keys:
            table = tables[key]
            for start in range(0, len(table), _ROW_GROUP_WORDS):
                stop = start + _ROW_GROUP_WORDS
                rows = WordTable(table.words.slice(start, stop), table.counts[start:stop])
                writer.write_table(rows.to_arrow().cast(schema), _ROW_GROUP_WORDS)
    storage.write_bytes(path, memoryview(sink.getvalue()))


def is_ours(file: pq.ParquetFile) -> bool:
    return _KEY in (file.schema_arrow.metadata or {})


def read(file: pq.ParquetFile, request: Request) -> Iterator[Batch]:
    from isotok.corpus.formats.parquet import tables

    path = request.piece.file.path
    parts = _parts(file, request)
    several = len({part["source"] for part in parts}) > 1
    by_source = request.reading.group_by == "source"
    groups = [
        part["source"] if by_source or (several and not part["group"]) else part["group"]
        for part in parts
    ]
    if request.piece.start == 0:
        for group, part in zip(groups, parts, strict=True):
            request.report.bytes[group] += part["bytes"]
    ends = list(accumulate(part["words"] for part in parts))
    for rows, numbers in tables(file, request.piece, [["word"], ["count"]]):
        part = bisect_right(ends, int(numbers[0]) - 1)
        has_nulls = any(column.null_count for column in rows.columns)
        table = WordTable.from_arrow(rows)
        if numbers[-1] > ends[part] or has_nulls or len(_core.find_bad_rows(table.words)):
            raise _edited(path)
        yield Batch(table.words, groups[part], repeats=table.counts, split=True)


def _parts(file: pq.ParquetFile, request: Request) -> list[dict[str, Any]]:
    path, schema = request.piece.file.path, file.schema_arrow
    try:
        header = json.loads(schema.metadata[_KEY])
        if (version := header["format_version"]) == FORMAT_VERSION:
            fingerprint = header["pipeline"]
            kinds = {"source": str, "group": str, "words": int, "bytes": int}
            parts = [{k: kind(part[k]) for k, kind in kinds.items()} for part in header["parts"]]
    except (ValueError, KeyError, TypeError, RecursionError):
        raise _edited(path) from None
    if version != FORMAT_VERSION:
        raise InputError(
            f"{path} is in version {version} of the counts format, and this isotok reads version "
            f"{FORMAT_VERSION}. Upgrade isotok, or count again."
        )
    columns = [(field.name, str(field.type)) for field in schema]
    is_complete = sum(part["words"] for part in parts) == file.metadata.num_rows
    if columns != [("word", "binary"), ("count", "uint64")] or not is_complete:
        raise _edited(path)
    if fingerprint != request.pipeline.fingerprint:
        raise InputError(
            f"{path} was counted with another pipeline (normalizer, pre-tokenizer or added "
            "tokens). Use the config that counted it, or count again."
        )
    if request.is_picked:
        raise InputError(
            f"{path} holds words, not documents, so `deduplicate`, `holdout`, `sample` and "
            "`max_bytes` cannot apply to it. Give those when counting."
        )
    return parts


def _edited(path: str) -> InputError:
    return InputError(f"{path} is not as `isotok count` wrote it. Count again.")

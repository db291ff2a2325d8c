"""Tables of counts from other programs. A row means `count` documents of its text."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from numpy.typing import NDArray

from isotok import _core
from isotok.common.strings import Strings
from isotok.corpus.arrow_columns import Columns, Rows, is_text, numbers_of
from isotok.corpus.batches import Batch
from isotok.corpus.buffers import Chunk, as_lines
from isotok.corpus.on_error import ErrorPolicy
from isotok.corpus.range_reader import LINE_END, RangeReader, line_cuts
from isotok.corpus.row_groups import tables
from isotok.errors import InputError

_DIGITS = 19  # Any number this long fits in 64 bits.
_HEADERS = {b"count", b"counts", b"n", b"freq", b"frequency", b"count(1)", b"count_star()"}

cuts = line_cuts


def read(reader: RangeReader) -> Iterator[Batch]:
    """Lines of `text<TAB>count`. The text runs to the last tab, and is not quoted."""
    if reader.reading.group_by:
        raise InputError(f"{reader.path} has only texts and counts. Remove `group_by`.")
    reader.align(LINE_END)
    for chunk in reader.chunks():
        if len(valid := reader.valid(chunk, in_place_of_line=b"\n")):
            yield _parse_chunk(valid) or _parse_each(as_lines(valid), reader)


def read_parquet(file: pq.ParquetFile, reader: RangeReader) -> Iterator[Batch]:
    """A table from Spark or DuckDB, whose columns may have any names if there are just two."""
    schema, reading, policy = file.schema_arrow, reader.reading, reader.by_row()
    others = [field for field in schema if field.name != reading.group_by]
    texts = [field.name for field in others if is_text(field.type)]
    numbers = [field.name for field in others if _is_number(field.type)]
    if reading.field == "text" and len(texts) == 1:
        reading = replace(reading, field=texts[0])
    if "count" not in numbers and len(numbers) != 1:
        raise InputError(
            f"{policy.path} has no numeric column 'count'. Its columns are: "
            f"{', '.join(schema.names)}."
        )
    name = "count" if "count" in numbers else numbers[0]
    columns = Columns(schema, reading, policy)
    for table, rows in tables(file, reader.span, [*columns.paths, [name]]):
        yield from columns.batches(table, rows, _repeats(table.column(name), rows, policy))


def _parse_chunk(chunk: Chunk) -> Batch | None:
    """Parse all lines at once. Returns None unless every line ends in a tab and digits."""
    cells = pc.split_pattern(_core.split_lines(chunk).to_arrow(), "\t", max_splits=1, reverse=True)
    try:
        texts, digits = pc.list_element(cells, 0), pc.list_element(cells, 1).view(pa.large_string())
        counts = numbers_of(digits.cast(pa.uint64()), np.uint64)
    except pa.ArrowInvalid:
        return None
    # The cast also takes hexadecimal, and any number of leading zeros.
    is_short = Strings.from_arrow(digits).lengths.max(initial=0) <= _DIGITS
    is_plain = is_short and pc.all(pc.ascii_is_decimal(digits)).as_py()
    return Batch(Strings.from_arrow(texts), repeats=counts) if is_plain else None


def _parse_each(lines: Strings, reader: RangeReader) -> Batch:
    texts, counts = [], []
    for number, line in enumerate(lines, reader.lines + 1):
        text, tab, count = line.rstrip().rpartition(b"\t")
        count = count.strip().removesuffix(b".0")
        is_header = number == 1 and not reader.span.start and count.lower() in _HEADERS
        if tab and count.isdigit() and len(count) <= _DIGITS + 1 and int(count) < 2**64:
            texts.append(text)
            counts.append(int(count))
        elif line.strip() and not is_header:
            ending = line.rstrip(b"\r\n")[-30:].decode(errors="replace")
            reason = "a line that is not a text, a tab and a whole number below 2**64"
            reader.reject(number, reason, f"it ends in {ending!r}")
    return Batch(Strings.of(texts), repeats=np.array(counts, np.uint64))


def _is_number(kind: pa.DataType) -> bool:
    types = pa.types
    return bool(types.is_integer(kind) or types.is_floating(kind) or types.is_decimal(kind))


def _repeats(column: pa.Array, rows: Rows, policy: ErrorPolicy) -> NDArray[np.uint64]:
    if not column.null_count:
        with suppress(pa.ArrowInvalid):
            return numbers_of(column.cast(pa.uint64()), np.uint64)
    counts: list[Any] = column.to_pylist()
    for index, count in enumerate(counts):
        is_finite = count is not None and Decimal(count).is_finite()
        if not (is_finite and 0 <= count < 2**64 and count == int(count)):
            reason = "a count that is not a whole number from 0 to 2**64"
            policy.reject(int(rows[index]), reason, f"it is {count}")
            counts[index] = 0
    return np.array([int(count) for count in counts], np.uint64)

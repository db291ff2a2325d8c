"""JSON Lines.

Python's parser defines the result, line by line. Arrow's is several times as fast, so a block goes
to it first, and to Python only if Arrow objects (as to any line above 1 MB) or might be too
lenient. Hence it cannot matter which lines share a block.
"""

import json
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.json

from isotok import _core
from isotok.corpus import limits
from isotok.corpus.batches import Batch
from isotok.corpus.blocks import RecordTooLong, as_lines, blocks, end_of_lines
from isotok.corpus.columns import Columns, Rows
from isotok.corpus.cursor import LINE_END, Cursor
from isotok.corpus.faults import mended
from isotok.corpus.formats.json_values import TOO_DEEP, TooDeep, describe, parse_line
from isotok.corpus.formats.request import Request
from isotok.corpus.records import Collector, FieldCheck, values_at
from isotok.errors import InputError
from isotok.strings import Strings

_SURVEY_BYTES = 16 << 10
_BLANK = b" \t\r\n"
_END_OF_FILE_MARK = b"\x1a"


def read(request: Request) -> Iterator[Batch]:
    cursor = request.cursor()
    cursor.align(LINE_END)
    if cursor.start == cursor.stop:
        return
    fast = _ArrowParser(cursor, _survey(request))
    for block in cursor.blocks():
        lines = as_lines(cursor.valid(block, in_place_of_line=b"\n"))
        yield from fast.parse(lines) or _parse_each(lines, cursor)


def _parse_each(lines: Strings, cursor: Cursor) -> Iterator[Batch]:
    collector = Collector(cursor.reading, cursor)
    for number, line in enumerate(lines, cursor.lines + 1):
        if not line.removeprefix("\ufeff".encode()).strip(_BLANK + _END_OF_FILE_MARK):
            continue
        try:
            record = parse_line(line.rstrip(_BLANK))
        except TooDeep:
            cursor.reject(number, TOO_DEEP)
        except json.JSONDecodeError as error:
            cut = "" if line.endswith(b"\n") else "; the file may be cut short"
            detail = f"{describe(error)}, column {error.pos + 1}{cut}"
            cursor.reject(number, "a line that is not valid JSON", detail)
        else:
            collector.add(record, number)
    return collector.drain()


def _survey(request: Request) -> object:
    """Check the fields against the start of the file, and give a record that shows their shape."""
    reading = request.reading
    check = FieldCheck(request.piece.file.path, reading)
    example = None
    for record in islice(_first_records(request), limits.RECORDS_WITHOUT_FIELD):
        check.see(record)
        if any(isinstance(value, str) for value in values_at(record, reading.field)):
            example = record
        if check.is_satisfied and (example is not None or not isinstance(record, dict)):
            break
    check.finish()
    return example


def _first_records(request: Request) -> Iterator[object]:
    cursor = request.cursor()
    cursor.cr_ends_lines = request.content.has_cr_lines
    # Faults are left to the pieces that own them.
    with suppress(RecordTooLong):
        for block in blocks(cursor.fill(), end_of_lines, _SURVEY_BYTES):
            for line in as_lines(block):
                try:
                    yield parse_line(mended(line))
                except ValueError:
                    if request.reading.on_error == "fail" and line.strip():
                        return


class _ArrowParser:
    def __init__(self, cursor: Cursor, example: object) -> None:
        self._cursor = cursor
        self._columns = None
        names = filter(None, [cursor.reading.field, cursor.reading.group_by])
        paths = [name.split(".") for name in names]
        self._is_nested = any(len(path) > 1 for path in paths)
        if isinstance(example, dict):
            schema = pa.schema(_type_of(example, paths))
            self._options = pyarrow.json.ParseOptions(schema, unexpected_field_behavior="ignore")
            with suppress(InputError):
                self._columns = Columns(schema, cursor.reading, cursor)

    def parse(self, lines: Strings) -> Iterator[Batch] | None:
        if self._columns is None or (rows := _rows_of_objects(lines)) is None or not len(rows):
            return None
        if _is_beyond_python(lines):
            return None
        options = pyarrow.json.ReadOptions(use_threads=False, block_size=len(lines.data) + 1)
        try:
            source = pa.BufferReader(pa.py_buffer(lines.data))
            (table,) = pyarrow.json.read_json(source, options, self._options).to_batches()
        except (pa.ArrowException, ValueError):
            return None
        # A null under a dotted path may hide a key that has a dot in its name.
        if len(table) != len(rows) or (self._is_nested and self._columns.has_nulls(table)):
            return None
        return self._columns.batches(table, self._cursor.lines + 1 + rows)


def _is_beyond_python(lines: Strings) -> bool:
    """In fields that it ignores, Arrow takes any depth, and a few more spellings of numbers."""
    skeleton, depth = _core.skeleton_of(lines.data)
    bare = skeleton.tobytes()
    return depth > limits.NESTING or b"-NaN" in bare or bare.count(b"Inf") > bare.count(b"Infinity")


def _rows_of_objects(lines: Strings) -> Rows | None:
    """The lines that are not empty, if each starts and ends with a brace.

    Two such lines cannot share an object, so as many objects as lines means one on each.
    """
    data, first, last = lines.data, lines.offsets[:-1], lines.offsets[1:] - 1
    for terminator in b"\n\r":
        last = last - ((last >= first) & (data[last] == terminator))
    rows = np.flatnonzero(last >= first)
    is_braced = (data[first[rows]] == ord("{")) & (data[last[rows]] == ord("}"))
    return rows if is_braced.all() else None


def _type_of(value: Any, paths: list[list[str]]) -> pa.DataType:
    """The Arrow type of those parts of a value that some paths lead to."""
    if isinstance(value, list):
        return pa.list_(_type_of(next((item for item in value if item), None), paths))
    if keys := dict.fromkeys(path[0] for path in paths if path):
        fields = value if isinstance(value, dict) else {}
        return pa.struct(
            (key, _type_of(fields.get(key), [path[1:] for path in paths if path[:1] == [key]]))
            for key in keys
        )
    return {bool: pa.bool_(), int: pa.int64()}.get(type(value), pa.string())

"""Arrow's parser, for those chunks of JSON Lines that it reads just as Python's would."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.json

from isotok import _core
from isotok.corpus import limits
from isotok.corpus.arrow_columns import Columns, Rows
from isotok.corpus.batches import Batch
from isotok.corpus.range_reader import RangeReader
from isotok.errors import InputError
from isotok.strings import Strings

_RUN_ON_NULL = re.compile(rb"null[^,}\] \t\r\n]")


class ArrowParser:
    def __init__(self, reader: RangeReader, example: object) -> None:
        self._columns = None
        names = filter(None, [reader.reading.field, reader.reading.group_by])
        paths = [name.split(".") for name in names]
        self._is_nested = any(len(path) > 1 for path in paths)
        if isinstance(example, dict):
            schema = pa.schema(_type_of(example, paths))
            self._options = pyarrow.json.ParseOptions(schema, unexpected_field_behavior="ignore")
            with suppress(InputError):
                self._columns = Columns(schema, reader.reading, reader)

    def parse(self, lines: Strings, first: int) -> Iterator[Batch] | None:
        if self._columns is None or (rows := _rows_of_objects(lines)) is None or not len(rows):
            return None
        if _python_would_refuse(lines):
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
        return self._columns.batches(table, first + rows)


def _python_would_refuse(lines: Strings) -> bool:
    """In fields that it ignores, Arrow accepts any depth, and words such as Inf and null0."""
    skeleton, depth = _core.skeleton_of(lines.data)
    bare = skeleton.tobytes()
    if depth > limits.NESTING or b"-NaN" in bare or _RUN_ON_NULL.search(bare):
        return True
    for word in (b"true", b"false", b"null", b"NaN", b"Infinity"):
        bare = bare.replace(word, b"")
    return bool(bare.translate(None, b'"{}[]:, \t\r\n0123456789+-.eE'))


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

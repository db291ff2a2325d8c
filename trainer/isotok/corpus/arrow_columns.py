"""Takes documents from Arrow record batches, a whole column at a time."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from isotok.common.strings import Strings
from isotok.corpus.batches import Batch, rows_by_label
from isotok.corpus.compression import check_expansion
from isotok.corpus.joining import first_with_several, joined, needs_join
from isotok.corpus.on_error import NO_TEXT, ErrorPolicy
from isotok.corpus.records import group_name, no_such_field
from isotok.corpus.shards import Reading
from isotok.errors import InputError, first_line
from isotok.storage import File

Rows = NDArray[np.int64]

_TEXT_TYPES = frozenset(
    ["string", "large_string", "string_view", "binary", "large_binary", "binary_view", "null"]
)


class Columns:
    """Finds the text and the group of each row, in record batches of one schema."""

    def __init__(self, schema: pa.Schema, reading: Reading, policy: ErrorPolicy) -> None:
        self._reading = reading
        self._policy = policy
        self.paths = [self._find(schema, "field", reading.field)]
        """The path of field names to the text, and then the path to the group if there is one."""
        if reading.group_by:
            self.paths.append(self._find(schema, "group_by", reading.group_by))

    def batches(
        self, table: pa.RecordBatch, numbers: Rows, repeats: NDArray[np.uint64] | None = None
    ) -> Iterator[Batch]:
        """The documents of a table, by group. `numbers` gives each row its place, for errors."""
        values, rows, nulls = _descend(table, self.paths[0], np.arange(len(table)))
        self._policy.note("skipped", NO_TEXT, numbers[nulls])
        texts = self._policy.validate(Strings.from_arrow(values), numbers[rows])
        if self._reading.join is not None:
            texts, rows = joined(texts, rows, self._reading.join)
        elif self._reading.needs_join and (row := first_with_several(rows)) is not None:
            raise needs_join(self._policy.place(int(numbers[row])), self._reading)
        batch = Batch(texts, repeats=None if repeats is None else repeats[rows])
        if len(self.paths) == 1:
            yield batch
            return
        names, codes = _groups(table, self.paths[1])
        for code, members in rows_by_label(codes[rows]):
            part = batch if len(members) == len(rows) else batch.take(members)
            yield Batch(part.documents, names[code], repeats=part.repeats)

    def read(self, tables: Iterable[pa.RecordBatch], first_row: int = 1) -> Iterator[Batch]:
        for table in tables:
            yield from self.batches(table, np.arange(first_row, first_row + len(table)))
            first_row += len(table)

    def _find(self, schema: pa.Schema, option: str, name: str) -> list[str]:
        leaves = list(_leaves(pa.struct(schema), [], False))
        names = [".".join(path) for path, _, _ in leaves]
        where = self._policy.path
        if name not in names:
            raise no_such_field(where, option, name, names)
        if names.count(name) > 1:
            raise InputError(f"{where} has more than one field {name!r}. Rename one.")
        path, kind, is_listed = leaves[names.index(name)]
        if option == "field" and not is_text(kind):
            raise InputError(f"{where}: {name!r} holds {kind}, not text. Change `field`.")
        is_name = is_text(kind) or pa.types.is_integer(kind) or pa.types.is_boolean(kind)
        if option == "group_by" and (is_listed or not is_name):
            raise InputError(
                f"{where}: {name!r} is not one string, integer or boolean. Change `group_by`."
            )
        return path


def is_text(kind: pa.DataType) -> bool:
    return str(kind.value_type if pa.types.is_dictionary(kind) else kind) in _TEXT_TYPES


def numbers_of(array: pa.Array, dtype: type[np.integer[Any]]) -> NDArray[Any]:
    """A NumPy view of an array that has no nulls. Arrow's `to_numpy` would import pandas."""
    if not len(array):
        return np.empty(0, dtype)
    return np.frombuffer(array.buffers()[1], dtype, array.offset + len(array))[array.offset :]


def _is_list(kind: pa.DataType) -> bool:
    return isinstance(kind, pa.ListType | pa.LargeListType | pa.FixedSizeListType) and (
        not isinstance(kind, pa.MapType)
    )


def _leaves(
    kind: pa.DataType, path: list[str], is_listed: bool
) -> Iterator[tuple[list[str], pa.DataType, bool]]:
    """The path and type of each innermost field, and whether the field is inside a list."""
    if _is_list(kind):
        yield from _leaves(kind.value_type, path, True)
    elif pa.types.is_struct(kind):
        for field in kind:
            yield from _leaves(field.type, [*path, field.name], is_listed)
    else:
        yield path, kind.value_type if pa.types.is_dictionary(kind) else kind, is_listed


def _descend(table: pa.RecordBatch, path: list[str], rows: Rows) -> tuple[pa.Array, Rows, Rows]:
    """The values at a path, the row of each, and the row of each null that was met."""
    array, names = table.column(path[0]), path[1:]
    nulls = [rows[:0]]
    while True:
        # Arrow cannot filter or take from string views, so only a leaf has its nulls dropped.
        if pa.types.is_dictionary(array.type):
            array = _without_views(array.dictionary).take(array.indices)
        if pa.types.is_struct(array.type):
            # Flattening hands the struct's nulls down to its fields.
            array = array.flatten()[array.type.get_field_index(names.pop(0))]
            continue
        if array.null_count:
            is_null = numbers_of(array.is_null().cast(pa.uint8()), np.uint8).astype(np.bool_)
            nulls.append(rows[is_null])
            rows = rows[~is_null]
        if not _is_list(array.type):
            values = _without_views(array)
            return (
                values.drop_null() if array.null_count else values,
                rows,
                np.sort(np.hstack(nulls)),
            )
        lengths = numbers_of(array.value_lengths().drop_null().cast(pa.int64()), np.int64)
        array, rows = array.flatten(), np.repeat(rows, lengths)


def _without_views(array: pa.Array) -> pa.Array:
    return array.cast(pa.large_binary()) if str(array.type).endswith("_view") else array


def _groups(table: pa.RecordBatch, path: list[str]) -> tuple[list[str], NDArray[np.int32]]:
    """The names of the groups, and for each row an index into them."""
    values, rows, _ = _descend(table, path, np.arange(len(table)))
    encoded = (
        values.cast(pa.large_binary()) if is_text(values.type) else values
    ).dictionary_encode()
    names = [group_name(value) or "" for value in encoded.dictionary.to_pylist()]
    codes = np.full(len(table), len(names), np.int32)
    codes[rows] = numbers_of(encoded.indices, np.int32)
    return [*names, ""], codes


@contextmanager
def refusing_damage(path: str, kind: str) -> Iterator[None]:
    """Turn Arrow's errors about a damaged file into an `InputError`."""
    try:
        yield
    except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
        # Arrow reports some damage as an OSError, but with no error number.
        if isinstance(error, MemoryError) or getattr(error, "errno", None) is not None:
            raise
        reason = first_line(error)
        raise InputError(
            f"{path} is truncated, damaged or not {kind} ({reason}). Copy or download it again."
        ) from None


def add_decoded(total: int, table: pa.RecordBatch, file: File) -> int:
    """Add a batch to the bytes decoded from a file, and enforce the limit on expansion.

    Returns the new total. Batches share their dictionaries, so the total leaves dictionaries out.
    """
    total += table.get_total_buffer_size()
    check_expansion(file.path, file.size, total)
    return total - sum(map(_dictionary_bytes, table.columns))


def _dictionary_bytes(array: pa.Array) -> int:
    if pa.types.is_dictionary(array.type):
        return int(array.dictionary.get_total_buffer_size())
    if pa.types.is_struct(array.type):
        return sum(_dictionary_bytes(array.field(n)) for n in range(array.type.num_fields))
    return _dictionary_bytes(array.values) if _is_list(array.type) else 0

"""Sources that are Python objects: iterables, Arrow data, data frames and datasets.

pyarrow and `arrow_columns` are imported inside the functions, so that a run on plain text starts
without them.
"""

import sys
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from isotok.corpus.batches import BATCH_BYTES, Batch, even_out
from isotok.corpus.on_error import ErrorPolicy
from isotok.corpus.records import no_such_field, read_records
from isotok.corpus.report import ReadReport
from isotok.corpus.shards import HeldDocuments, Reading, RemoteTable
from isotok.errors import InputError

_LARGEST_SHARD = 4 << 20  # Shards in flight are held in memory.
_DATASET_ROWS = 1000


def load(
    data: Any, label: str, reading: Reading, shard_size: int
) -> Iterator[tuple[HeldDocuments | RemoteTable, int]]:
    """Consume the data lazily, and yield the content of each shard with its size in bytes."""
    if hasattr(data, "remote_tables"):  # A Ray Data dataset, as the engine wraps it.
        first_row = 1
        for fetch, size, rows in data.remote_tables():
            yield RemoteTable(fetch, label, first_row), size
            first_row += rows
        return
    policy = ErrorPolicy(label, reading.on_error, ReadReport())
    shard_size = min(shard_size, _LARGEST_SHARD)
    held: list[Batch] = []
    size = 0
    for batch in _batches(data, reading, policy, min(shard_size, BATCH_BYTES)):
        held.append(batch)
        size += batch.nbytes
        if size >= shard_size:
            report, policy.report = policy.report, ReadReport()
            yield HeldDocuments(held, report), size
            held, size = [], 0
    if held or policy.report.totals:
        yield HeldDocuments(held, policy.report), size


def read_held(
    held: HeldDocuments | RemoteTable, reading: Reading, report: ReadReport
) -> Iterable[Batch]:
    if isinstance(held, HeldDocuments):
        report += held.report
        return held.batches
    from isotok.corpus.arrow_columns import Columns

    table, policy = held.fetch(), ErrorPolicy(held.label, reading.on_error, report)
    return Columns(table.schema, reading, policy).read(table.to_batches(), held.first_row)


def _batches(data: Any, reading: Reading, policy: ErrorPolicy, size: int) -> Iterator[Batch]:
    if isinstance(data, Mapping):
        keys = ", ".join(repr(key) for key in list(data)[:10])
        raise InputError(f"The corpus is a mapping with the keys {keys}. Pass one of its values.")
    if (tables := _arrow_tables(data, reading)) is not None:
        from isotok.corpus.arrow_columns import Columns

        schema, parts = tables
        return even_out(Columns(schema, reading, policy).read(parts))
    if isinstance(data, str | bytes) or not isinstance(data, Iterable):
        kind = type(data).__name__
        raise InputError(f"The corpus data is one {kind}. Pass an iterable of strings.")
    return read_records(enumerate(data, 1), reading, policy, size)


def _arrow_tables(data: Any, reading: Reading) -> tuple[Any, Iterator[Any]] | None:
    """The schema and the record batches, if the data is columnar."""
    datasets = sys.modules.get("datasets")
    if datasets is not None and isinstance(data, datasets.Dataset):
        # The dataset's underlying table would ignore any filter, shuffle or selection.
        tables = data.with_format("arrow").iter(_DATASET_ROWS)
        return data.data.schema, (batch for table in tables for batch in table.to_batches())
    if (pandas := sys.modules.get("pandas")) and isinstance(data, pandas.DataFrame):
        data = _named_columns(data, reading)
    if hasattr(data, "collect_batches"):  # A Polars LazyFrame, whose query is run as a stream.
        schema = data.clear().collect().to_arrow().schema
        frames = data.collect_batches()
        return schema, (batch for frame in frames for batch in frame.to_arrow().to_batches())
    if not hasattr(data, "__arrow_c_stream__") and not hasattr(data, "__arrow_c_array__"):
        return None
    import pyarrow as pa

    try:
        if isinstance(data, pa.RecordBatchReader) or hasattr(data, "columns"):
            reader = pa.RecordBatchReader.from_stream(data)
        else:
            column = pa.chunked_array([data] if isinstance(data, pa.Array) else data)
            reader = pa.Table.from_arrays([column], [reading.field]).to_reader()
    except pa.ArrowException as error:
        raise InputError(f"The corpus cannot be read as Arrow data: {error}.") from None
    return reader.schema, iter(reader)


def _named_columns(frame: Any, reading: Reading) -> Any:
    """The columns of a pandas frame that are read. Arrow might fail to convert the others."""
    names = [name for name in (*frame.columns, *frame.index.names) if name is not None]
    wanted = set()
    for option, path in (("field", reading.field), ("group_by", reading.group_by)):
        found = {name for name in names if path and f"{path}.".startswith(f"{name}.")}
        if path and not found:
            raise no_such_field("The data frame", option, path, list(map(str, names)))
        wanted |= found
    if levels := list(wanted.difference(frame.columns)):
        frame = frame.reset_index(levels)
    return frame.loc[:, frame.columns.isin(wanted)].reset_index(drop=True)

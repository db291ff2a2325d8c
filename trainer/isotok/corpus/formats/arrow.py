"""Arrow IPC, as a file (Feather) or as a stream (a saved Hugging Face dataset)."""

from collections.abc import Iterator

import pyarrow as pa

from isotok.corpus.arrow_columns import Columns, add_decoded, refusing_damage
from isotok.corpus.batches import Batch
from isotok.corpus.range_reader import RangeReader
from isotok.storage import File

_AS_BYTES = {
    "string": pa.binary(),
    "large_string": pa.large_binary(),
    "string_view": pa.binary_view(),
}


def read(reader: RangeReader) -> Iterator[Batch]:
    opened = reader.opened
    options = pa.ipc.IpcReadOptions(use_threads=False)
    with opened.binary() as stream, refusing_damage(opened.file.path, "Arrow"):
        if opened.binary_head.startswith(b"ARROW1"):
            ipc = pa.ipc.open_file(stream, options=options)
            tables = map(ipc.get_batch, range(ipc.num_record_batches))
        else:
            tables = ipc = pa.ipc.open_stream(stream, options=options)
        columns = Columns(ipc.schema, reader.reading, reader.by_row())
        yield from columns.read(_checked(tables, columns, opened.file))


def _checked(
    tables: Iterator[pa.RecordBatch], columns: Columns, file: File
) -> Iterator[pa.RecordBatch]:
    """Validate the offsets, which come straight from the file, before native code uses them."""
    total = 0
    for table in tables:
        for path in columns.paths:
            column = table.column(path[0])
            column.validate()
            column.view(_unchecked_text(column.type)).validate(full=True)
        total = add_decoded(total, table, file)
        yield table


def _unchecked_text(kind: pa.DataType) -> pa.DataType:
    """The type with binary in place of string, so that bad UTF-8 is left to `on_error`."""
    if pa.types.is_struct(kind):
        return pa.struct(field.with_type(_unchecked_text(field.type)) for field in kind)
    if pa.types.is_dictionary(kind):
        return pa.dictionary(kind.index_type, _unchecked_text(kind.value_type))
    if pa.types.is_large_list(kind):
        return pa.large_list(_unchecked_text(kind.value_type))
    if pa.types.is_list(kind) or pa.types.is_fixed_size_list(kind):
        return pa.list_(_unchecked_text(kind.value_type), getattr(kind, "list_size", -1))
    return _AS_BYTES.get(str(kind), kind)

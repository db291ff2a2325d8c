"""Arrow IPC, as a file (Feather) or as a stream (a saved Hugging Face dataset)."""

from collections.abc import Iterator
from contextlib import contextmanager

import pyarrow as pa

from isotok.corpus.arrow_columns import Columns, read_tables
from isotok.corpus.batches import Batch
from isotok.corpus.compression import check_expansion
from isotok.corpus.formats.request import Request
from isotok.errors import InputError, first_line
from isotok.storage import File


def read(request: Request) -> Iterator[Batch]:
    content = request.content
    options = pa.ipc.IpcReadOptions(use_threads=False)
    with content.binary() as stream, refusing_damage(content.file.path, "Arrow"):
        if content.binary_head.startswith(b"ARROW1"):
            reader = pa.ipc.open_file(stream, options=options)
            tables = map(reader.get_batch, range(reader.num_record_batches))
        else:
            tables = reader = pa.ipc.open_stream(stream, options=options)
        columns = Columns(reader.schema, request.reading, request.faults())
        yield from read_tables(_checked(tables, columns, content.file), columns)


@contextmanager
def refusing_damage(path: str, kind: str) -> Iterator[None]:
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


def _checked(
    tables: Iterator[pa.RecordBatch], columns: Columns, file: File
) -> Iterator[pa.RecordBatch]:
    """Offsets come straight from the file, and native code is about to trust them."""
    total = 0
    for table in tables:
        for path in columns.paths:
            column = table.column(path[0])
            column.validate()
            column.view(_unchecked_text(column.type)).validate(full=True)
        total += table.get_total_buffer_size()
        check_expansion(file.path, file.size, total)
        yield table


def _unchecked_text(kind: pa.DataType) -> pa.DataType:
    """The type with binary for string, as bad UTF-8 is a matter for `on_error`."""
    if pa.types.is_struct(kind):
        return pa.struct(field.with_type(_unchecked_text(field.type)) for field in kind)
    if pa.types.is_list(kind) or pa.types.is_large_list(kind):
        make = pa.list_ if pa.types.is_list(kind) else pa.large_list
        return make(_unchecked_text(kind.value_type))
    return {"string": pa.binary(), "large_string": pa.large_binary()}.get(str(kind), kind)

"""The formats of corpus files. Each module has `read(request) -> Iterator[Batch]`.

A module is imported on first use, so that plain text does not pay for pyarrow.
"""

from collections.abc import Callable, Iterator
from functools import cache
from importlib import import_module

from isotok.corpus.batches import Batch
from isotok.corpus.formats.request import Request

Reader = Callable[[Request], Iterator[Batch]]

_MODULES = {
    "text": "text",
    "jsonl": "json_lines",
    "json": "json_stream",
    "parquet": "parquet",
    "arrow": "arrow",
    "csv": "delimited",
    "tsv": "delimited",
    "counts": "counts",
}


def read(name: str, request: Request) -> Iterator[Batch]:
    return _reader(name)(request)


@cache
def _reader(name: str) -> Reader:
    reader: Reader = import_module(f"{__name__}.{_MODULES[name]}").read
    return reader

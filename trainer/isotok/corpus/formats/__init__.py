"""The readers of corpus formats, which `config/corpus_formats.py` lists.

Each has `read(reader: RangeReader) -> Iterator[Batch]`. If workers can share one file, it also has
`cuts(opened: InputFile, size: int)`, the offsets that cut the file into ranges of about that size.
"""

from functools import cache
from importlib import import_module
from types import ModuleType

from isotok.config.corpus_formats import FORMATS


@cache
def module_of(name: str) -> ModuleType:
    """A format's reader. It is imported on first use, so plain text starts without pyarrow."""
    return import_module(f"{__name__}.{FORMATS[name].module}")

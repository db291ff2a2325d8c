"""Uploads that replace an object only once all their bytes are sent."""

import ctypes
import shutil
from functools import partial
from typing import IO, Any

_PART = 8 << 20


def upload(source: IO[bytes], store: Any, key: str) -> None:
    """pyarrow cannot abort an upload: closing a stream, or dropping it, commits what it holds.

    So a stream that is interrupted is kept open for the rest of the process.
    """
    source.seek(0)
    opened: list[Any] = []
    try:
        # With no Python code between opening and keeping, Ctrl-C cannot drop the stream there.
        opened.extend(map(partial(store.open_output_stream, compression=None), [key]))
        shutil.copyfileobj(source, opened[0], _PART)
    except BaseException:
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(opened))
        raise
    opened[0].close()

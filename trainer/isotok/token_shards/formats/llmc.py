"""The `.bin` of llm.c: a header of 256 int32, then ids, with a separator before each document."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from isotok.errors import InputError
from isotok.token_shards.formats import Append, ShardFiles, ShardFormat, Tokens

_MAGIC_AND_VERSION = {"uint16": (20240520, 1), "uint32": (20240801, 7)}
_MOST_TOKENS = 2**31 - 1


@contextmanager
def _open(files: ShardFiles) -> Iterator[Append]:
    total = 0

    def append(tokens: Tokens) -> None:
        nonlocal total
        total += len(tokens.ids)
        if total > _MOST_TOKENS:
            raise InputError(
                f"A document is too long for llm.c, whose files hold {_MOST_TOKENS:,} tokens. "
                "Choose another format, or for plain text set `unit` to `paragraph` or `line`."
            )
        spool.write(tokens.ids.data)

    # The header holds the count, and the file is hashed as it is written, so the ids must wait.
    with tempfile.TemporaryFile() as spool:
        yield append
        header = np.zeros(256, np.int32)
        header[:3] = *_MAGIC_AND_VERSION[files.dtype.name], total
        spool.seek(0)
        with files.create(".bin") as data:
            data.write(header)
            shutil.copyfileobj(spool, data, 1 << 20)


FORMAT = ShardFormat(_open, {"uint16": 2**16, "uint32": 2**32}, separator_first=True)

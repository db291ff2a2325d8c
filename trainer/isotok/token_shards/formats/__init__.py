"""The layouts of token shards. Each is a module with a `FORMAT`. All integers are little-endian."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from importlib import import_module
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

NAMES = ("megatron", "datatrove", "llmc", "parquet")


class Tokens(NamedTuple):
    """The next ids of a shard, separators included. They may begin or end inside a document."""

    ids: NDArray[Any]
    ends: NDArray[np.int64]
    """The offsets in `ids` at which a document ends."""


class Sink(Protocol):
    def write(self, data: Any, /) -> int: ...


class ShardFiles(NamedTuple):
    """What a format is given to write one shard."""

    create: Callable[[str], AbstractContextManager[Sink]]
    """Opens the file with a suffix. It appears under its name only once it is whole."""
    dtype: np.dtype[Any]
    tokenizer_name: str


Append = Callable[[Tokens], None]


class ShardFormat(NamedTuple):
    open: Callable[[ShardFiles], AbstractContextManager[Append]]
    """The files must not depend on how the tokens are divided among the calls of `Append`."""
    dtypes: dict[str, int]
    """The id types, narrowest first, each with the largest vocabulary for which it is chosen."""
    separator_first: bool = False


def format_named(name: str) -> ShardFormat:
    """Imported on first use, so that only Parquet pays for pyarrow."""
    found: ShardFormat = import_module(f"{__name__}.{name}").FORMAT
    return found

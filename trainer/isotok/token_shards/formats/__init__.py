"""The layouts of token shards. Each is a module with a `FORMAT`. All integers are little-endian."""

import os
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from importlib import import_module
from typing import Any, BinaryIO, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from isotok import storage
from isotok.errors import InputError

NAMES = ("megatron", "datatrove", "llmc", "parquet")
TOKENIZER_COPY = "tokenizer"
"""The folder within a set that holds its tokenizer."""

_IDS_AT_ONCE = 2**20

Manifest = dict[str, Any]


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


class StoredShard(NamedTuple):
    """What a format is given to read one shard."""

    prefix: str
    """The full path of its files, less the suffix."""
    dtype: np.dtype[Any]
    first_id: int | None
    """The id that starts each document, if there is one."""

    def fault(self, suffix: str, problem: str) -> InputError:
        return InputError(f"{self.prefix}{suffix} is damaged: {problem}.")


Append = Callable[[Tokens], None]


class ShardFormat(NamedTuple):
    open: Callable[[ShardFiles], AbstractContextManager[Append]]
    """The files must not depend on how the tokens are divided among the calls of `Append`."""
    read: Callable[[StoredShard], Iterator[Tokens]]
    """Raises InputError if the files do not fit together."""
    dtypes: dict[str, int]
    """The id types, narrowest first, each with the largest vocabulary for which it is chosen."""
    usage: Callable[[str, Manifest], list[str]]
    """Given a set's folder and manifest, the lines that say what to give the trainer."""
    shard_metadata: Callable[[Manifest, int], dict[str, bytes]] = lambda manifest, tokens: {}
    """The small files beside a shard of so many tokens, by suffix."""
    set_metadata: Callable[[str, Manifest], dict[str, bytes]] = lambda folder, manifest: {}
    """The small files beside the manifest, by name. They may hold the set's own path."""
    separator_first: bool = False
    names_tokenizer: bool = False
    """Whether the trainer loads the tokenizer by the name in the metadata."""
    takes_weights: bool = True
    """False for a trainer that reads alike all the shards that one glob matches."""
    full_at: int = 2**30
    """A shard is closed after the document that takes it to this many tokens."""
    most_shards: int = 10**6


def format_named(name: str) -> ShardFormat:
    """Imported on first use, so that only Parquet pays for pyarrow."""
    found: ShardFormat = import_module(f"{__name__}.{name}").FORMAT
    return found


def blended(manifest: Manifest, key: str, split: str) -> list[dict[str, Any]]:
    """The manifest's `shards` or `sources` that a trainer should read for a split."""
    return [entry for entry in manifest[key] if entry["split"] == split and entry["weight"]]


def read_ids(stream: BinaryIO, dtype: np.dtype[Any]) -> Iterator[NDArray[Any]]:
    while data := stream.read(_IDS_AT_ONCE * dtype.itemsize):
        yield np.frombuffer(data, dtype, len(data) // dtype.itemsize)


def read_indexed(shard: StoredShard, suffix: str, ends: NDArray[np.int64]) -> Iterator[Tokens]:
    """Read a file of bare ids, whose documents end at `ends`."""
    with storage.open_input(shard.prefix + suffix) as stream:
        size = stream.seek(0, os.SEEK_END)
        if not len(ends) or ends[-1] * shard.dtype.itemsize != size:
            raise shard.fault(suffix, "its size is not what its index says")
        if (np.diff(ends, prepend=0) < 0).any():
            raise shard.fault(suffix, "its index is out of order")
        stream.seek(start := 0)
        for ids in read_ids(stream, shard.dtype):
            first, last = ends.searchsorted([start, start + len(ids)], "right")
            yield Tokens(ids, ends[first:last] - start)
            start += len(ids)

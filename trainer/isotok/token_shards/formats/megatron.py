"""Megatron's indexed dataset: bare ids in `.bin`, and the place of each sequence in `.idx`."""

import json
import shlex
import struct
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from numpy.typing import NDArray

from isotok import storage
from isotok.common.strings import offsets_of
from isotok.token_shards.formats import (
    TOKENIZER_COPY,
    Append,
    Manifest,
    ShardFiles,
    ShardFormat,
    Sink,
    StoredShard,
    Tokens,
    blended,
    read_indexed,
)

_BLEND = "blend.json"
_HEADER = struct.Struct("<9sQBQQ")
_MAGIC, _VERSION = b"MMIDIDX\0\0", 1
_DTYPE_CODES = {"uint16": 8, "int32": 4}
_LONGEST_SEQUENCE = 2**31 - 1


@contextmanager
def _open(files: ShardFiles) -> Iterator[Append]:
    ends: list[NDArray[np.int64]] = []
    total = 0

    def append(tokens: Tokens) -> None:
        nonlocal total
        data.write(tokens.ids)
        ends.append(tokens.ends + total)
        total += len(tokens.ids)

    with files.create(".bin") as data:
        yield append
    with files.create(".idx") as index:
        _write_index(index, np.concatenate(ends), files)


def _write_index(index: Sink, ends: NDArray[np.int64], files: ShardFiles) -> None:
    """A document is one sequence, unless its length is too large for an int32."""
    documents = ends - np.append(0, ends[:-1])
    sequences = -(-documents // _LONGEST_SEQUENCE)
    first = offsets_of(sequences)
    lengths = np.full(first[-1], _LONGEST_SEQUENCE, np.int64)
    lengths[first[1:] - 1] = documents - (sequences - 1) * _LONGEST_SEQUENCE
    code = _DTYPE_CODES[files.dtype.name]
    index.write(_HEADER.pack(_MAGIC, _VERSION, code, len(lengths), len(first)))
    index.write(lengths.astype(np.int32))
    index.write(offsets_of(lengths)[:-1] * files.dtype.itemsize)
    index.write(first)


def _read(shard: StoredShard) -> Iterator[Tokens]:
    index = storage.read_bytes(f"{shard.prefix}.idx")
    *kind, count, bounds = _HEADER.unpack_from(index.ljust(_HEADER.size))
    if kind != [_MAGIC, _VERSION, _DTYPE_CODES[shard.dtype.name]]:
        raise shard.fault(".idx", f"it is no index of {shard.dtype} ids")
    if len(index) != _HEADER.size + 12 * count + 8 * bounds:
        raise shard.fault(".idx", "its size is not what its header says")
    offsets = offsets_of(np.frombuffer(index, np.int32, count, _HEADER.size).astype(np.int64))
    places, first = np.split(np.frombuffer(index, np.int64, -1, _HEADER.size + 4 * count), [count])
    if (places != offsets[:-1] * shard.dtype.itemsize).any() or (
        (first < 0) | (first > count)
    ).any():
        raise shard.fault(".idx", "its offsets do not follow from its lengths")
    return read_indexed(shard, ".bin", offsets[first[1:]])


def _blend(folder: str, manifest: Manifest) -> dict[str, bytes]:
    """The file for `--per-split-data-args-path`. Megatron wants all three keys."""

    def weights_and_prefixes(split: str) -> list[str] | None:
        shards = blended(manifest, "shards", split)
        pairs = ((str(shard["weight"]), storage.join(folder, shard["prefix"])) for shard in shards)
        return [item for pair in pairs for item in pair] or None

    train, valid = map(weights_and_prefixes, ("train", "validation"))
    blend = {"train": train, "valid": valid, "test": None}
    return {_BLEND: (json.dumps(blend, indent=2) + "\n").encode()}


def _usage(folder: str, manifest: Manifest) -> list[str]:
    arguments = [
        *("--per-split-data-args-path", storage.join(folder, _BLEND)),
        *("--tokenizer-type", "HuggingFaceTokenizer"),
        *("--tokenizer-model", storage.join(folder, TOKENIZER_COPY)),
        *(() if blended(manifest, "shards", "validation") else ("--eval-iters", "0")),
    ]
    return ["Give Megatron-LM:", f"  {shlex.join(arguments)}"]


FORMAT = ShardFormat(
    _open,
    _read,
    {"uint16": 65_499, "int32": 2**31},  # Megatron's own preprocessing draws this line.
    _usage,
    set_metadata=_blend,
    most_shards=2**15 - 2,  # A blend numbers its prefixes with int16.
)

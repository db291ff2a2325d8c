"""The `.bin` of llm.c: a header of 256 int32, then ids, with a separator before each document."""

import glob
import shlex
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from isotok import storage
from isotok.errors import InputError
from isotok.token_shards.formats import (
    Append,
    Manifest,
    ShardFiles,
    ShardFormat,
    StoredShard,
    Tokens,
    read_ids,
)

_MAGIC_AND_VERSION = {"uint16": (20240520, 1), "uint32": (20240801, 7)}
_HEADER_BYTES = 1024
_MOST_TOKENS = (2**31 - _HEADER_BYTES) // 2 - 1  # The C loader seeks by an int.


@contextmanager
def _open(files: ShardFiles) -> Iterator[Append]:
    total = 0

    def append(tokens: Tokens) -> None:
        nonlocal total
        total += len(tokens.ids)
        if total > _MOST_TOKENS:
            raise InputError(
                f"A shard is too long for llm.c, whose files hold {_MOST_TOKENS:,} tokens. Lower "
                "--input-per-shard, or divide a long text file with `unit` or `separator`."
            )
        spool.write(tokens.ids.data)

    # The header holds the count, and the file is hashed as it is written, so the ids must wait.
    with tempfile.TemporaryFile() as spool:
        yield append
        spool.seek(0)
        with files.create(".bin") as data:
            data.write(_header(files.dtype.name, total))
            shutil.copyfileobj(spool, data, 1 << 20)


def _header(dtype: str, tokens: int) -> bytes:
    return (
        np.array([*_MAGIC_AND_VERSION[dtype], tokens])
        .astype("<i4")
        .tobytes()
        .ljust(_HEADER_BYTES, b"\0")
    )


def _read(shard: StoredShard) -> Iterator[Tokens]:
    """There is no index, so a document is taken to start at each separator."""
    with storage.open_input(f"{shard.prefix}.bin") as stream:
        header, total = stream.read(_HEADER_BYTES), 0
        for ids in read_ids(stream, shard.dtype):
            starts = np.flatnonzero(ids == shard.first_id)
            yield Tokens(ids, starts[starts + total > 0])
            total += len(ids)
    if header != _header(shard.dtype.name, total):
        raise shard.fault(".bin", f"its header is not that of {total:,} {shard.dtype} ids")
    yield Tokens(np.empty(0, shard.dtype), np.zeros(1, np.int64))


def _usage(folder: str, manifest: Manifest) -> list[str]:
    """The C loader takes only uint16, and train_llama3.py only uint32."""
    program, *flags = (
        ("train_gpt2cu", "-i", "-j")
        if manifest["dtype"] == "uint16"
        else ("train_llama3.py", "--input_bin", "--input_val_bin")
    )
    arguments = [
        f"{flag} {shlex.quote(storage.join(glob.escape(folder), split, '*', '*.bin'))}"
        for flag, (split, sizes) in zip(flags, manifest["splits"].items(), strict=False)
        if sizes["tokens"]
    ]
    least = min(manifest["shards"], key=lambda shard: shard["tokens"])
    return [
        f"Give llm.c's {program}:",
        f"  {' '.join(arguments)}",
        f"Keep processes x B x T under {least['tokens']:,}, the tokens of {least['prefix']}.",
    ]


FORMAT = ShardFormat(
    _open,
    _read,
    {"uint16": 2**16, "uint32": 2**32},
    _usage,
    separator_first=True,
    takes_weights=False,
    full_at=2**29,  # This leaves room to join a short shard to a full one.
)

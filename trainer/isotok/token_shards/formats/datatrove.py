"""The files of datatrove and nanotron: bare ids, each document's end, and three lines of text."""

import json
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from isotok import storage
from isotok.common.formatting import quantity
from isotok.token_shards.formats import (
    Append,
    Manifest,
    ShardFiles,
    ShardFormat,
    StoredShard,
    Tokens,
    blended,
    read_indexed,
)


@contextmanager
def _open(files: ShardFiles) -> Iterator[Append]:
    total = 0

    def append(tokens: Tokens) -> None:
        nonlocal total
        data.write(tokens.ids)
        index.write(tokens.ends + total)
        total += len(tokens.ids)

    with files.create(".ds") as data, files.create(".ds.index") as index:
        yield append


def _read(shard: StoredShard) -> Iterator[Tokens]:
    index = storage.read_bytes(f"{shard.prefix}.ds.index")
    if len(index) % 8:
        raise shard.fault(".ds.index", "it ends inside a number")
    return read_indexed(shard, ".ds", np.frombuffer(index, np.int64))


def _metadata(manifest: Manifest, tokens: int) -> dict[str, bytes]:
    name, width = manifest["tokenizer"]["name"], np.dtype(manifest["dtype"]).itemsize
    rounded = quantity(tokens, "B").replace("B", "T")  # Such as 1.2 GT, for tokens.
    return {".ds.metadata": f"{name}|{width}\n{tokens}\n{rounded}".encode()}


def _usage(folder: str, manifest: Manifest) -> list[str]:
    """nanotron does not look in subfolders, so each group's folder is named."""
    parts = blended(manifest, "sources", "train")
    keys = {
        "tokenizer_name_or_path": manifest["tokenizer"]["name"],
        "dataset_folder": [storage.join(folder, part["folder"]) for part in parts],
        "dataset_weights": [part["weight"] for part in parts],
    }
    lines = (f"  {key}: {json.dumps(value, ensure_ascii=False)}" for key, value in keys.items())
    return ["Give nanotron, under `tokenizer` and a data stage's `dataset`:", *lines]


FORMAT = ShardFormat(
    _open,
    _read,
    {"uint16": 2**16, "uint32": 2**32},
    _usage,
    shard_metadata=_metadata,
    names_tokenizer=True,
)

"""Writes the documents of one assignment as token shards, and hashes each file on the way."""

import hashlib
import io
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
from xxhash import xxh3_64_hexdigest

from isotok import storage
from isotok.corpus import Batch
from isotok.token_shards.disk_thread import DiskThread
from isotok.token_shards.encoding import DocumentEncoder
from isotok.token_shards.formats import Append, ShardFiles, Tokens, format_named
from isotok.token_shards.options import ShardLayout
from isotok.tokenizer import Tokenizer

# Input can hold far more than its stored size suggests. A shard ends with the document that takes
# it to either limit, so that its index fits in memory and its count in llm.c's header.
MOST_TOKENS, MOST_DOCUMENTS = 2**30, 2**21
_GROUPS_AT_ONCE = 32  # Each has open files. More groups take another pass over the text.


@dataclass
class TokenShard:
    prefix: str
    """Its path within the output, less the suffix."""
    group: str
    documents: int = 0
    tokens: int = 0
    files: list[dict[str, Any]] = field(default_factory=list)
    """The path, bytes and sha256 of each."""


@dataclass(frozen=True)
class ShardWriter:
    output: str
    tokenizer: Tokenizer
    layout: ShardLayout

    def write(
        self, disk: DiskThread, name: str, read: Callable[[], Iterable[Batch]]
    ) -> list[TokenShard]:
        """Encode the batches of `read` into a shard named `name`, or one for each group."""
        written: list[TokenShard] = []
        has_more = True
        while has_more:
            done, has_more = {shard.group for shard in written}, False
            encoders: dict[str, DocumentEncoder] = {}
            with ExitStack() as stack:
                for batch in read():
                    group = batch.group
                    if group not in done and group not in encoders:
                        if len(encoders) == _GROUPS_AT_ONCE:
                            has_more = True
                            continue
                        series = stack.enter_context(_Series(self, disk, name, group, written))
                        encoders[group] = DocumentEncoder(self.tokenizer, self.layout, series.add)
                    if group in encoders:
                        encoders[group].add(batch)
                for encoder in encoders.values():
                    encoder.finish()
        return sorted(written, key=lambda shard: shard.prefix)


class _Series(ExitStack):
    """The shards of one group: nearly always one. It holds the files of the one that is open."""

    def __init__(
        self,
        writer: ShardWriter,
        disk: DiskThread,
        name: str,
        group: str,
        written: list[TokenShard],
    ):
        super().__init__()
        folder, _, stem = name.rpartition("/")
        self._prefix = f"{folder}/{folder_name(group)}/{stem}" if group else name
        self._writer, self._disk, self._group, self._written = writer, disk, group, written
        self._open: tuple[TokenShard, Append] | None = None
        self._count = 0

    def add(self, tokens: Tokens) -> None:
        ids, ends = tokens
        while len(ids) or len(ends):
            shard, append = self._open = self._open or self._start()
            last = min(
                int(ends.searchsorted(MOST_TOKENS - shard.tokens)),
                MOST_DOCUMENTS - shard.documents - 1,
            )
            is_full = last < len(ends)
            cut = int(ends[last]) if is_full else len(ids)
            append(Tokens(ids[:cut], ends[: last + 1]))
            shard.tokens += cut
            shard.documents += min(last + 1, len(ends))
            ids, ends = ids[cut:], ends[last + 1 :] - cut
            if is_full:
                self.close()
                self._open = None

    def _start(self) -> tuple[TokenShard, Append]:
        prefix = f"{self._prefix}_{self._count:04}" if self._count else self._prefix
        shard = TokenShard(prefix, self._group)
        self._count += 1
        self._written.append(shard)
        layout = self._writer.layout
        create = partial(_create, self._disk, self._writer.output, shard)
        files = ShardFiles(create, np.dtype(layout.dtype), layout.tokenizer_name)
        return shard, self.enter_context(format_named(layout.format).open(files))


def folder_name(text: str) -> str:
    """A folder name that is unique to `text`, and safe on any filesystem and in a shell."""
    plain = re.sub(r"[^a-z0-9_]+", "-", text.lower()).strip("-")[:40]
    return text if plain == text else f"{plain or 'x'}.{xxh3_64_hexdigest(text.encode())}"


@contextmanager
def _create(disk: DiskThread, output: str, shard: TokenShard, suffix: str) -> Iterator["_Hashing"]:
    path = shard.prefix + suffix
    with disk.create(storage.join(output, path)) as append:
        yield (sink := _Hashing(append))
    shard.files.append({"path": path, "bytes": sink.size, "sha256": sink.hash.hexdigest()})


class _Hashing(io.RawIOBase):
    def __init__(self, append: Callable[[Any], None]) -> None:
        self._append = append
        self.hash = hashlib.sha256()
        self.size = 0

    def writable(self) -> bool:
        return True

    def write(self, data: Any, /) -> int:
        self.hash.update(data)
        self._append(data)
        self.size += (count := memoryview(data).nbytes)
        return count

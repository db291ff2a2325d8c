"""The files in which a work directory keeps the counts of some shards.

A task writes its blocks as Arrow IPC streams, end to end in files named by their content, and
then a record of them, named by the shards it covers. Every write is atomic and equal names mean
equal counts, so runs share the folder without locks.
"""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_128_hexdigest as digest_of

from isotok import storage
from isotok.common.frozen import frozen, frozen_value
from isotok.common.stopping import interruptible
from isotok.common.word_table import WordTable
from isotok.counting.word_blocks import TableSize, WordBlock
from isotok.dataset import work_files
from isotok.dataset.mixture import GroupId
from isotok.dataset.work_files import work_dir_errors
from isotok.engine import BlockRef
from isotok.errors import IsotokError

FORMAT = 1
PARTITIONS = 64
"""Saved counts always have this many partitions, so any number of workers can reuse them."""

_SAME_WORDS_SINCE = "0.1.0"
"""Part of the folder's name. Raise it when a correction makes a pipeline give other words.

A correction to a reader changes `Shard.identity` instead, so that other counts are kept.
"""


# Where a block lies in its file, and what it holds. The driver keeps one for each block.
_ENTRY = np.dtype(
    [("offset", "i8"), ("length", "i8"), ("digest", "S32"), ("words", "i8"), ("word_bytes", "i8")]
)


@frozen
class SavedBlocks:
    """Blocks of consecutive partitions, which lie end to end in one file."""

    file: str
    index: NDArray[np.void]

    def read(self, folder: str) -> Iterator[bytes | None]:
        """The content of each block, or None for one that is damaged or gone."""
        try:
            with storage.open_input(storage.join(folder, self.file)) as stream:
                stream.seek(int(self.index["offset"][0]))
                for length, digest in self.index[["length", "digest"]].tolist():
                    data = stream.read(length)
                    yield data if digest_of(data).encode() == digest else None
        except FileNotFoundError:
            yield None


@frozen_value
class CountsCheckpoint:
    """The counts of some shards of one source."""

    folder: str
    shards: list[str]
    report: Any
    files: list[SavedBlocks]
    """Each file holds one block for every partition, in order."""

    @classmethod
    def read(cls, folder: str, path: str) -> Self | None:
        """Load a record. Returns None if it is damaged, or belongs to another pipeline's folder."""
        if (record := work_files.load(path, _label(folder))) is None:
            return None
        rows = record["pieces"]
        files = [
            SavedBlocks(own[0][0], np.array([tuple(row[1:]) for row in own], _ENTRY))
            for own in (rows[n : n + PARTITIONS] for n in range(0, len(rows), PARTITIONS))
        ]
        return cls(folder, record["shards"], record["report"], files)

    @property
    def path(self) -> str:
        return storage.join(self.folder, digest_of(json.dumps(self.shards).encode()) + ".record")

    def write(self) -> None:
        rows = [
            (saved.file, offset, length, digest.decode(), words, word_bytes)
            for saved in self.files
            for offset, length, digest, words, word_bytes in saved.index.tolist()
        ]
        record = {"shards": self.shards, "report": self.report, "pieces": rows}
        with work_dir_errors(self.folder):
            work_files.save(self.path, _label(self.folder), record)

    def is_intact(self) -> bool:
        return all(None not in saved.read(self.folder) for saved in interruptible(self.files))

    def refs(self, source: int, partitions: int) -> Iterator[tuple[int, BlockRef[WordBlock]]]:
        """References to the blocks, by this run's partitions. One may span several saved blocks.

        `source` replaces the saved number, because another config may order its sources otherwise.
        """
        for saved in self.files:
            for number, index in enumerate(saved.index.reshape(partitions, -1)):
                size = TableSize(int(index["words"].sum()), int(index["word_bytes"].sum()))
                blocks = SavedBlocks(saved.file, index)
                yield number, _SavedRef(size.nbytes, self.folder, blocks, source)


def folder_for(work_dir: str, pipeline: str) -> str:
    """The folder for the checkpoints of the pipeline with this fingerprint."""
    name = digest_of(f"{_SAME_WORDS_SINCE} {pipeline}".encode())
    return storage.join(work_dir, f"counts-v{FORMAT}", name)


def write_blocks(folder: str, blocks: Iterable[tuple[int, WordBlock]]) -> Iterator[SavedBlocks]:
    """Write a file for each full round of partitions in `blocks`, and yield its index."""
    content, pending = bytearray(), []
    for partition, block in blocks:
        data, size = _to_ipc(block), block.size
        pending.append((len(content), len(data), digest_of(data), size.words, size.word_bytes))
        content += data
        if partition == PARTITIONS - 1:
            name = digest_of(content) + ".arrows"
            with work_dir_errors(folder):
                storage.write_bytes(storage.join(folder, name), memoryview(content))
            yield SavedBlocks(name, np.array(pending, _ENTRY))
            content, pending = bytearray(), []


def _label(folder: str) -> str:
    # The folder's name stands for the pipeline, so a record from another folder is ignored.
    return f"counts {FORMAT} {folder[-32:]}"


def _to_ipc(block: WordBlock) -> memoryview:
    """An Arrow IPC stream with one record batch for each group."""
    import pyarrow as pa  # Slow to import, and needed only with a work folder.

    fields = [("word", pa.large_binary()), ("count", pa.uint64())]
    schema = pa.schema(fields, {"keys": json.dumps(block.groups)})
    # Arrow's own allocator would keep the freed pages, outside the memory budget.
    sink = pa.BufferOutputStream(pa.system_memory_pool())
    with pa.ipc.new_stream(sink, schema) as writer:
        columns = WordTable(block.words, block.counts).to_arrow().columns
        whole = pa.RecordBatch.from_arrays([column.chunk(0) for column in columns], schema=schema)
        for start, stop in pairwise(block.bounds.tolist()):
            writer.write_batch(whole.slice(start, stop - start))
    return memoryview(sink.getvalue()).cast("B")


@dataclass(eq=False)
class _SavedRef(BlockRef[WordBlock]):
    folder: str
    saved: SavedBlocks
    source: int

    def load(self) -> WordBlock:
        import pyarrow as pa  # Slow to import, and needed only with a work folder.

        groups: list[GroupId] = []
        tables: list[WordTable] = []
        for data in self.saved.read(self.folder):
            if data is None:
                raise IsotokError(
                    f"{storage.join(self.folder, self.saved.file)} was damaged or removed during "
                    "the run. Run again to recount that part."
                )
            batches = pa.ipc.open_stream(pa.py_buffer(data))
            keys = json.loads(batches.schema.metadata[b"keys"])
            groups += [(self.source, group) for _, group in keys]
            tables += map(WordTable.from_arrow, batches)
        return WordBlock.of(groups, tables)

"""The map stage with a work directory: reuse the counts that are there, and save new ones.

A task writes its blocks as Arrow IPC streams, end to end in files named by their content, and
then a record of them, named by the shards it covers. Every write is atomic and equal names mean
equal counts, so runs share the folder without locks.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby, tee
from typing import Any, NamedTuple, Self

from xxhash import xxh3_128_hexdigest as digest_of

from isotok import __version__, storage
from isotok.corpus import ReadReport, Shard
from isotok.counting.tasks import Partitioning, count_shards
from isotok.counting.word_blocks import TableSize, WordBlock
from isotok.dataset.scanning import Dataset, Scan, ShardReader
from isotok.dataset.shared_paths import check_work_dir, work_dir_errors
from isotok.engine import BlockRef, Yields
from isotok.errors import IsotokError
from isotok.stopping import interruptible
from isotok.words import WordTable

FORMAT = 1
PARTITIONS = 64
"""Fixed, so that runs with any number of workers can use each other's counts."""

_MOST_TO_LOSE = 2**28  # Bytes of input in a task, and so the work that one kill can undo.


class SavedBlock(NamedTuple):
    file: str
    offset: int
    length: int
    digest: str
    words: int
    word_bytes: int


@dataclass(frozen=True)
class Checkpoint:
    """The counts of some shards of one source."""

    folder: str
    shards: list[str]
    report: Any
    blocks: list[SavedBlock]
    """Each file holds one block for every partition, in order."""

    @classmethod
    def read(cls, folder: str, path: str) -> Self | None:
        """None if the record is damaged, or was made for other counts than this folder's."""
        try:
            seal, _, body = storage.read_bytes(path).partition(b"\n")
        except FileNotFoundError:
            return None
        if seal != _seal(folder, body):
            return None
        record = json.loads(body)
        blocks = [SavedBlock(*fields) for fields in record["pieces"]]
        return cls(folder, record["shards"], record["report"], blocks)

    @property
    def path(self) -> str:
        return storage.join(self.folder, digest_of(json.dumps(self.shards).encode()) + ".record")

    def write(self) -> None:
        record = {"shards": self.shards, "report": self.report, "pieces": self.blocks}
        body = json.dumps(record).encode()
        with work_dir_errors(self.folder):
            storage.write_bytes(self.path, _seal(self.folder, body) + b"\n" + body)

    def is_intact(self) -> bool:
        for name, blocks in interruptible(groupby(self.blocks, lambda block: block.file)):
            try:
                with storage.open_input(storage.join(self.folder, name)) as stream:
                    for block in list(blocks)[:PARTITIONS]:
                        if digest_of(stream.read(block.length)) != block.digest:
                            return False
            except FileNotFoundError:
                return False
        return True

    def refs(self, source: int) -> Iterator[tuple[int, BlockRef[WordBlock]]]:
        """The source's number is given anew, since configs may list it in different places."""
        for number, block in enumerate(self.blocks):
            nbytes = TableSize(block.words, block.word_bytes).nbytes
            yield number % PARTITIONS, _SavedRef(nbytes, self.folder, block, source)


Saved = tuple[int, Checkpoint]
"""The number of a source in this run, and a checkpoint of some of its shards."""


def count_with_checkpoints(dataset: Dataset, partitioning: Partitioning, work_dir: str) -> Scan:
    """Data in memory has no identity, so it is counted as it comes, and not saved."""
    with work_dir_errors(work_dir):
        check_work_dir(work_dir, dataset.executor)
    stored: list[Shard] = []

    def in_memory() -> Iterator[Shard]:
        for shard in dataset.shards:
            if shard.held is None:
                stored.append(shard)
            else:
                yield shard

    if dataset.size is None:
        task = partial(count_shards, partitioning)
        scan = replace(dataset, shards=in_memory()).scan(task, "Counting")
    else:
        scan = Scan([ReadReport() for _ in dataset.corpus.sources])
        stored += dataset.shards

    name = digest_of(f"{__version__} {dataset.pipeline.fingerprint}".encode())
    folder = storage.join(work_dir, f"counts-v{FORMAT}", name)
    with work_dir_errors(work_dir):
        reused = _find(dataset, folder, stored)
    left = list(_not_covered(stored, reused))
    if reused:
        dataset.progress.note(
            f"Reusing the counts of {len(stored) - len(left):,} of {len(stored):,} shards "
            f"from {work_dir}."
        )
    total, size = (sum(shard.size for shard in some) for some in (stored, left))
    largest = min(_MOST_TO_LOSE, total // (8 * dataset.executor.workers))
    saved = list(reused)
    saving = partial(_count_and_save, folder, partitioning)
    replace(dataset, shards=left, size=size).scan(saving, "Counting", saved.extend, largest)
    for source, checkpoint in saved:
        scan.shuffle.add(checkpoint.refs(source))
        scan.reports[source] += ReadReport.from_data(checkpoint.report)
    return scan


def _find(dataset: Dataset, folder: str, shards: Sequence[Shard]) -> list[Saved]:
    paths = [file.path for file in storage.list_files(folder) if file.path.endswith(".record")]
    records = list(dataset.executor.map(partial(Checkpoint.read, folder), paths))
    chosen = list(_cover(shards, [record for record in records if record]))
    intact = list(dataset.executor.map(Checkpoint.is_intact, [saved for _, saved in chosen]))
    if damaged := records.count(None) + intact.count(False):
        work_dir = dataset.config.run.work_dir
        dataset.progress.note(f"Ignoring damaged checkpoints in {work_dir}: {damaged}.")
    return [saved for saved, whole in zip(chosen, intact, strict=True) if whole]


def _cover(shards: Sequence[Shard], checkpoints: Sequence[Checkpoint]) -> Iterator[Saved]:
    """Choose checkpoints, largest first, that hold only shards of this run, each used once."""
    starting_with = defaultdict(list)
    for checkpoint in sorted(checkpoints, key=lambda checkpoint: -len(checkpoint.shards)):
        starting_with[checkpoint.shards[0]].append(checkpoint)
    wanted = Counter((shard.source, shard.identity) for shard in shards)
    for shard in shards:
        for checkpoint in starting_with.get(str(shard.identity), ()):
            held = Counter((shard.source, identity) for identity in checkpoint.shards)
            if all(wanted[key] >= times for key, times in held.items()):
                wanted.subtract(held)
                yield shard.source, checkpoint


def _not_covered(shards: Sequence[Shard], reused: Sequence[Saved]) -> Iterator[Shard]:
    covered = Counter((source, name) for source, record in reused for name in record.shards)
    for shard in shards:
        if covered[key := (shard.source, str(shard.identity))]:
            covered[key] -= 1
        else:
            yield shard


def _count_and_save(
    folder: str, partitioning: Partitioning, reader: ShardReader, shards: Iterable[Shard]
) -> Yields[WordBlock, list[Saved]]:
    """The blocks go to the work directory, so none is yielded to the executor."""
    yield from ()
    saved = []
    for source, of_source in groupby(shards, lambda shard: shard.source):
        to_count, counted = tee(of_source)
        blocks = list(_write_blocks(folder, count_shards(partitioning, reader, to_count)))
        identities = [str(shard.identity) for shard in counted]
        checkpoint = Checkpoint(folder, identities, reader.reports[source].to_data(), blocks)
        checkpoint.write()
        saved.append((source, checkpoint))
    return saved


def _write_blocks(folder: str, blocks: Iterable[tuple[int, WordBlock]]) -> Iterator[SavedBlock]:
    content, pending = bytearray(), []
    for partition, block in blocks:
        data, size = _to_ipc(block), block.size
        pending.append((len(content), len(data), digest_of(data), size.words, size.word_bytes))
        content += data
        if partition == PARTITIONS - 1:
            name = digest_of(content) + ".arrows"
            with work_dir_errors(folder):
                storage.write_bytes(storage.join(folder, name), memoryview(content))
            yield from (SavedBlock(name, *fields) for fields in pending)
            content, pending = bytearray(), []


def _seal(folder: str, body: bytes) -> bytes:
    # The folder's name stands for the pipeline, so a record copied from another fails too.
    return f"isotok-counts {FORMAT} {folder[-32:]} {digest_of(body)}".encode()


def _to_ipc(block: WordBlock) -> memoryview:
    """An Arrow IPC stream with one record batch for each group."""
    import pyarrow as pa

    fields = [("word", pa.large_binary()), ("count", pa.uint64())]
    schema = pa.schema(fields, {"keys": json.dumps(list(block.tables))})
    # Arrow's own allocator would keep the freed pages, outside the memory budget.
    sink = pa.BufferOutputStream(pa.system_memory_pool())
    with pa.ipc.new_stream(sink, schema) as writer:
        for table in block.tables.values():
            columns = [column.chunk(0) for column in table.to_arrow().columns]
            writer.write_batch(pa.RecordBatch.from_arrays(columns, schema=schema))
    return memoryview(sink.getvalue()).cast("B")


@dataclass(eq=False)
class _SavedRef(BlockRef[WordBlock]):
    folder: str
    saved: SavedBlock
    source: int

    def load(self) -> WordBlock:
        import pyarrow as pa

        path = storage.join(self.folder, self.saved.file)
        try:
            with storage.open_input(path) as stream:
                stream.seek(self.saved.offset)
                data = stream.read(self.saved.length)
        except FileNotFoundError:
            data = b""
        if digest_of(data) != self.saved.digest:
            raise IsotokError(
                f"{path} was damaged or removed during the run. Run again to recount that part."
            )
        batches = pa.ipc.open_stream(pa.py_buffer(data))
        keys = [(self.source, group) for _, group in json.loads(batches.schema.metadata[b"keys"])]
        return WordBlock(dict(zip(keys, map(WordTable.from_arrow, batches), strict=True)))

"""Which input goes into which token shard, and the task that writes them in the input's order."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import groupby
from typing import Any, NamedTuple

from isotok.corpus import Batch, Shard
from isotok.dataset import Dataset
from isotok.dataset.scanning import ShardReader
from isotok.engine import Yields
from isotok.token_shards.disk_thread import DiskThread
from isotok.token_shards.folder import Receipt, load_receipt, save_receipt
from isotok.token_shards.writing import ShardWriter, folder_name

Receipts = list[tuple[int, Receipt]]
"""Each with the number of its source."""


class Assignment(NamedTuple):
    """Consecutive shards of one source, whose documents make one token shard for each group."""

    folder: str
    number: int
    shards: list[Shard]

    @property
    def name(self) -> str:
        return f"{self.folder}/shard-{self.number:06}"

    @property
    def source(self) -> int:
        return self.shards[0].source

    @property
    def size(self) -> int:
        return sum(shard.size for shard in self.shards)

    @property
    def holds_data(self) -> bool:
        return self.shards[0].holds_data


def assign(dataset: Dataset, split: str, size: int) -> Iterator[Assignment]:
    """Gather the dataset's shards into assignments of at most `size` bytes, where they allow."""
    for source, shards in groupby(dataset.shards, lambda shard: shard.source):
        name = folder_name(dataset.config.sources[source].name or "source")
        current, filled = Assignment(f"{split}/{source:02}-{name}", 0, []), 0
        for shard in shards:
            if current.shards and filled + shard.size > size:
                yield current
                current, filled = Assignment(current.folder, current.number + 1, []), 0
            current.shards.append(shard)
            filled += shard.size
        yield current


def write_in_order(
    dataset: Dataset, assignments: Iterable[Assignment], writer: ShardWriter, stage: str
) -> Receipts:
    receipts: Receipts = []
    task = partial(_write_each, writer)
    dataset.scan_items(assignments, dataset.size, task, stage, receipts.extend)
    return receipts


def _write_each(
    writer: ShardWriter, reader: ShardReader, assignments: Iterable[Assignment]
) -> Yields[Any, Iterable[tuple[int, Receipt]]]:
    """A task that Ray runs again thus skips what it had finished, just as a second run does."""
    yield from ()
    with DiskThread() as disk:
        write = partial(_write, writer, disk, reader)
        return [(a.source, load_receipt(writer.output, a.name) or write(a)) for a in assignments]


def _write(
    writer: ShardWriter, disk: DiskThread, reader: ShardReader, assignment: Assignment
) -> Receipt:
    def read() -> Iterator[Batch]:
        reader.reports.clear()  # The report is that of one pass over one assignment.
        for shard in assignment.shards:
            yield from reader.read(shard)

    shards = writer.write(disk, assignment.name, read)
    receipt = Receipt(shards, reader.reports.pop(assignment.source))
    disk.later(save_receipt, writer.output, assignment.name, receipt)
    return receipt

"""Which input is encoded together, and the task that encodes it in the input's order."""

from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from itertools import chain, groupby
from typing import Any, NamedTuple

from isotok.corpus import Shard
from isotok.dataset import Dataset
from isotok.dataset.scanning import ShardReader
from isotok.engine import Yields
from isotok.token_shards.disk_thread import DiskThread
from isotok.token_shards.evening import even_runs
from isotok.token_shards.grouping import Grouping
from isotok.token_shards.receipts import Receipt, load_receipt, save_receipt
from isotok.token_shards.writing import ShardWriter

Receipts = dict[tuple[int, int], Receipt]
"""By the numbers of their source and their assignment."""

# Shards must have half the mean in tokens. Asking a little more in bytes spares most a copy.
FILLED, _SHARE_OF_MEAN = 0.6, 0.55


class Target(NamedTuple):
    """How one split of one source is staged."""

    folder: str
    """It is named by a hash of all that decides the ids, so no run takes up another's work."""
    label: str
    """The split and the source's number, which seed the shuffle."""
    size: int
    """The bytes of input that an assignment should have."""
    grouping: Grouping
    is_by_group: bool
    is_settled: bool
    """Whether `is_by_group` stands, whatever groups are found."""
    wanted: frozenset[int] | None
    """The assignments to encode, if not all."""

    def name(self, number: int) -> str:
        return f"{self.folder}/{number:06}"

    def wants(self, number: int) -> bool:
        return self.wanted is None or number in self.wanted


class Assignment(NamedTuple):
    """Consecutive shards of one source, whose documents make one piece for each group."""

    target: Target
    number: int
    shards: list[Shard]

    @property
    def source(self) -> int:
        return self.shards[0].source

    @property
    def size(self) -> int:
        return sum(shard.size for shard in self.shards)

    @property
    def holds_data(self) -> bool:
        return self.shards[0].holds_data


def assign(dataset: Dataset, targets: Mapping[int, Target]) -> Iterator[Assignment]:
    """Gather the shards of the sources in `targets` into assignments of about equal size."""
    for source, shards in groupby(dataset.shards, lambda shard: shard.source):
        if not (target := targets.get(source)):
            continue
        runs: Iterable[list[Shard]] = _filled(shards, FILLED * target.size)
        if dataset.corpus.sources[source].path:  # Data in memory cannot be sized up beforehand.
            parts = list(runs)
            sizes = [sum(shard.size for shard in part) for part in parts]
            even = even_runs(sizes, FILLED * target.size, _SHARE_OF_MEAN)
            runs = (list(chain(*parts[run])) for run in even)
        yield from (Assignment(target, number, run) for number, run in enumerate(runs))


def _filled(shards: Iterable[Shard], least: float) -> Iterator[list[Shard]]:
    run, size = [], 0
    for shard in shards:
        run.append(shard)
        size += shard.size
        if size >= least:
            yield run
            run, size = [], 0
    if run:
        yield run


def write_in_order(
    dataset: Dataset, assignments: Iterable[Assignment], writer: ShardWriter, stage: str
) -> Receipts:
    receipts: Receipts = {}
    wanted: Iterable[Assignment] = (one for one in assignments if one.target.wants(one.number))
    size = None
    if dataset.size is not None:
        wanted = list(wanted)
        size = sum(one.size for one in wanted)
    dataset.scan_items(wanted, size, partial(_write_each, writer), stage, receipts.update)
    return receipts


def _write_each(
    writer: ShardWriter, reader: ShardReader, assignments: Iterable[Assignment]
) -> Yields[Any, Receipts]:
    yield from ()
    with DiskThread() as disk:
        return {(one.source, one.number): _write(writer, disk, reader, one) for one in assignments}


def _write(
    writer: ShardWriter, disk: DiskThread, reader: ShardReader, assignment: Assignment
) -> Receipt:
    """A task that Ray runs again skips what it had finished, just as a second run does."""
    target, number, shards = assignment
    if receipt := load_receipt(writer.output, name := target.name(number)):
        return receipt
    batches = chain.from_iterable(map(reader.read, shards))
    kept = (batch for batch in batches if target.grouping.keeps(batch.group))
    pieces = writer.write(disk, name, kept, target.is_by_group)
    receipt = Receipt(pieces, reader.reports.pop(assignment.source))
    disk.later(save_receipt, writer.output, name, receipt)
    return receipt

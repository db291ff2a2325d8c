"""`count`: map tasks count shards and partition the words by hash; reduce tasks sum them."""

from collections import Counter
from functools import partial

from isotok.common import machine
from isotok.corpus import Corpus, ReadReport
from isotok.counting.counts import Counts, overflow_errors
from isotok.counting.tasks import count_shards, divide_blocks, sum_partition
from isotok.counting.word_blocks import TableSize
from isotok.dataset import Dataset
from isotok.dataset.mixture import GroupId
from isotok.engine.shuffle import map_partitions
from isotok.errors import InputError


@overflow_errors()
def count(dataset: Dataset) -> Counts:
    """Sum every word of each source and group. The sums stay with the executor."""
    executor, work_dir = dataset.executor, dataset.config.run.work_dir
    partitions = map_partitions(executor, dataset.size)
    if work_dir:
        # Imported here to spare other runs 5 ms of start-up.
        from isotok.counting.checkpoints import count_with_checkpoints

        scan = count_with_checkpoints(dataset, partitions, work_dir)
    else:
        scan = dataset.scan(partial(count_shards, partitions), "Counting")
    mixture = dataset.mixture(scan.reports)
    partitions = scan.shuffle.divide(
        partitions, divide_blocks, executor.task_memory, executor, dataset.progress
    )

    sums, size = [], TableSize()
    hashes: Counter[GroupId] = Counter()
    memory = machine.usable_memory(dataset.config.run.memory)
    with dataset.progress.stage("Summing", len(scan.shuffle), "partitions") as advance:
        task = partial(sum_partition, partitions, executor.spill_folder, memory=memory)
        for (own_size, own_hashes), blocks in executor.produce(task, scan.shuffle.partitions()):
            sums += [block for _, block in blocks]
            size += own_size
            hashes.update(own_hashes)
            advance(1)
    if not sums:
        raise InputError(_why_empty(dataset.corpus, scan.reports))
    return Counts(sums, size, hashes, mixture, scan.reports, memory)


def _why_empty(corpus: Corpus, reports: list[ReadReport]) -> str:
    names = ", ".join(source.label for source in corpus.sources[:3])
    if any(report.bytes.total() for report in reports):
        return (
            f"The corpus ({names}) has text, but the pipeline leaves no word of it. "
            "`isotok check` shows how it is split."
        )
    return f"The corpus ({names}) is empty. Check its paths, `field`, and any options that select."

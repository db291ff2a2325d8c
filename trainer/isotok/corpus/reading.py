"""Reads a shard as batches of documents."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from isotok import _core
from isotok.corpus import formats, in_memory, limits
from isotok.corpus.batches import Batch, even_out
from isotok.corpus.detection import NotCorpus, detect
from isotok.corpus.input_file import open_input_file
from isotok.corpus.range_reader import RangeReader
from isotok.corpus.report import Fault, ReadReport
from isotok.corpus.shards import Shard
from isotok.errors import InputError
from isotok.text import ReadingPipeline


def read(shard: Shard, pipeline: ReadingPipeline, report: ReadReport) -> Iterator[Batch]:
    """Yield a shard's non-empty documents. `report` is complete after the last batch."""
    batches = even_out(_stored_batches(shard, pipeline, report))
    if shard.reading.newlines == "lf":
        batches = map(_with_unix_newlines, batches)
    if shard.filter is not None:
        batches = shard.filter.apply(batches, report)
    for batch in batches:
        if not batch.split:
            _tally(batch, report)
        check_groups(len(report.bytes), shard.reading.group_by)
        yield batch


def check_groups(count: int, group_by: str | None) -> None:
    """Refuse a source with more groups than the limit."""
    if count > limits.GROUPS:
        raise InputError(
            f"`group_by: {group_by}` gives more than {limits.GROUPS:,} groups, which is the limit. "
            "Group by a field with few values, such as a language."
        )


def _stored_batches(shard: Shard, pipeline: ReadingPipeline, report: ReadReport) -> Iterator[Batch]:
    if shard.held is not None:
        yield from in_memory.read_held(shard.held, shard.reading, report)
    reading = shard.reading
    for span in shard.ranges:
        with open_input_file(span.file, reading.encoding, reading.memory) as opened:
            try:
                name = detect(opened, reading)
            except NotCorpus as error:
                if reading.on_error == "fail":
                    raise InputError(f"{error} `on_error: skip` passes over such files.") from None
                fault = Fault(span.file.path, 0, 0, "file", "skipped", "a file that is not text")
                report.record(fault, [0])
                continue
            reader = RangeReader(opened, span, reading, report, pipeline, shard.filter)
            yield from formats.module_of(name).read(reader)


def _with_unix_newlines(batch: Batch) -> Batch:
    return batch if batch.split else replace(batch, documents=_core.unify_newlines(batch.documents))


def _tally(batch: Batch, report: ReadReport) -> None:
    if batch.repeats is None:
        report.documents[batch.group] += len(batch.documents) - batch.continues
        report.bytes[batch.group] += batch.nbytes
    else:
        report.documents[batch.group] += batch.repeats.sum(dtype=np.object_)
        report.bytes[batch.group] += int(batch.sizes().sum())

"""A shard to batches of documents."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from isotok import _core
from isotok.corpus import formats, limits
from isotok.corpus.batches import Batch, even_out
from isotok.corpus.detection import NotCorpus, detect
from isotok.corpus.formats.request import Request
from isotok.corpus.input_file import open_input_file
from isotok.corpus.report import Fault, ReadReport
from isotok.corpus.shards import Shard
from isotok.errors import InputError

if TYPE_CHECKING:
    from isotok.text import Pipeline


def read(shard: Shard, pipeline: Pipeline, report: ReadReport) -> Iterator[Batch]:
    """The shard's documents, none empty. The report is complete once they have all been taken."""
    batches = even_out(_stored_batches(shard, pipeline, report))
    if shard.reading.newlines == "lf":
        batches = map(_with_unix_newlines, batches)
    if shard.filter is not None:
        batches = shard.filter.apply(batches)
    for batch in batches:
        if not batch.split:
            _tally(batch, report)
        check_groups(len(report.bytes), shard.reading.group_by)
        yield batch


def check_groups(count: int, group_by: str | None) -> None:
    if count > limits.GROUPS:
        raise InputError(
            f"`group_by: {group_by}` gives more than {limits.GROUPS:,} groups, which is the limit. "
            "Group by a field with few values, such as a language."
        )


def _stored_batches(shard: Shard, pipeline: Pipeline, report: ReadReport) -> Iterator[Batch]:
    if shard.held is not None:
        report += shard.held.report
        yield from shard.held.batches
    reading = shard.reading
    for piece in shard.ranges:
        with open_input_file(piece.file, reading.encoding) as content:
            try:
                name = detect(content, reading)
            except NotCorpus as error:
                if reading.on_error == "fail":
                    raise InputError(f"{error} `on_error: skip` passes over such files.") from None
                fault = Fault(piece.file.path, 0, 0, "file", "skipped", "a file that is not text")
                report.record(fault, [0])
                continue
            is_picked = shard.filter is not None
            request = Request(content, piece, reading, report, pipeline, is_picked)
            yield from formats.read(name, request)


def _with_unix_newlines(batch: Batch) -> Batch:
    return batch if batch.split else replace(batch, documents=_core.unify_newlines(batch.documents))


def _tally(batch: Batch, report: ReadReport) -> None:
    if batch.repeats is None:
        report.documents[batch.group] += len(batch.documents) - batch.continues
        report.bytes[batch.group] += batch.nbytes
    else:
        report.documents[batch.group] += batch.repeats.sum(dtype=np.object_)
        report.bytes[batch.group] += int(batch.sizes().sum())

"""Which documents are read: de-duplicate, hold out, sample, apply `max_bytes`, and
then remove repeated lines.

Each step goes by a hash of the document's content, and ends up as a filter on its shard.
"""

from __future__ import annotations

import json
import zlib
from base64 import b64decode, b64encode
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction
from functools import partial
from typing import TYPE_CHECKING

from xxhash import xxh3_128_hexdigest

from isotok import storage
from isotok.corpus import Corpus, ReadReport, Shard, read
from isotok.corpus.document_filter import KEYS, Filter
from isotok.corpus.shards import HeldDocuments
from isotok.dataset.config import DataConfig
from isotok.dataset.dedup import Filters, NumberedShard, choose_filters, mark_repeated_lines
from isotok.dataset.scanning import Dataset
from isotok.dataset.shared_paths import check_corpus, work_dir_errors
from isotok.engine import Executor, open_executor
from isotok.progress import Progress

if TYPE_CHECKING:
    from isotok.config.sources import Source
    from isotok.text import Pipeline

_ORDER = 2  # Duplicates are saved by position. Raise this when a reader changes its order.
_FOLDER = "choices-v1"
_SMALLEST_SHARD, _LARGEST_SHARD = 2**20, 2**28


@contextmanager
def open_dataset(
    config: DataConfig, pipeline: Pipeline, progress: Progress, corpus: Corpus | None = None
) -> Iterator[Dataset]:
    """List the files (unless `corpus` has them), start the executor and select the documents."""
    corpus = corpus or config.plan(progress)
    with open_executor(config.run, progress) as executor:
        yield select(config, corpus, pipeline, executor, progress)


def select(
    config: DataConfig, corpus: Corpus, pipeline: Pipeline, executor: Executor, progress: Progress
) -> Dataset:
    """De-duplication and `max_bytes` read the corpus here, and so keep any that is in memory."""
    check_corpus(corpus, executor)
    filters = [_filter_of(source, config) for source in corpus.sources]
    unfiltered = corpus.shards(_shard_size(corpus, config, executor))
    shards = (replace(shard, filter=filters[shard.source]) for shard in unfiltered)
    dataset = Dataset(config, corpus, pipeline, executor, progress, shards, corpus.size)
    caps = {n: source.max_bytes for n, source in enumerate(corpus.sources) if source.max_bytes}
    if config.deduplicate or caps:
        dataset = _deduplicated_and_capped(dataset, caps)
    if config.holdout:
        dataset = replace(dataset, shards=_setting_aside(dataset))
    if config.deduplicate_lines:
        dataset = _without_repeated_lines(dataset)
    return dataset


def _shard_size(corpus: Corpus, config: DataConfig, executor: Executor) -> int:
    if config.run.shard_size != "auto":
        return config.run.shard_size
    # Saved counts are found by their shards, which must then not depend on the workers.
    workers = 16 if config.run.work_dir else executor.workers
    wanted = (corpus.size or 2**32) // (64 * workers)
    # A power of two, so that a corpus which has grown a little is still cut in the same places.
    return min(max(1 << wanted.bit_length(), _SMALLEST_SHARD), _LARGEST_SHARD)


def _filter_of(source: Source, config: DataConfig) -> Filter | None:
    chosen = Filter(
        duplicates=b"" if config.deduplicate else None,
        holdout=_key_at(config.holdout or 0),
        sample=_key_at(source.sample or 1),
    )
    return chosen if chosen != Filter() or source.max_bytes else None


def _key_at(fraction: Decimal | int) -> int:
    return int(Fraction(fraction) * KEYS)


def _setting_aside(dataset: Dataset) -> Iterable[Shard]:
    """Pass the shards on, and add the held-out documents of each to `dataset.held_out`."""
    for shard in dataset.shards:
        rest = replace(shard, filter=replace(shard.filter, held_out=True, sample=KEYS))
        if isinstance(rest.held, HeldDocuments):
            # A stream cannot be read again, so its held-out documents are copied now.
            batches = list(read(rest, dataset.pipeline, ReadReport()))
            size = sum(batch.nbytes for batch in batches)
            rest = replace(rest, size=size, held=HeldDocuments(batches, ReadReport()), filter=None)
        dataset.held_out.append(rest)
        yield shard


def _deduplicated_and_capped(dataset: Dataset, caps: Mapping[int, int]) -> Dataset:
    """Add the duplicates to the shards' filters, and hold each source in `caps` to its bytes."""
    shards = list(dataset.shards)
    concerned = [
        NumberedShard(number, shard, shard.filter)
        for number, shard in enumerate(shards)
        if dataset.config.deduplicate or shard.source in caps
    ]
    path = _path_for(concerned, caps, dataset.config.run.work_dir)
    filters = _saved_or(partial(choose_filters, dataset, concerned, caps), path)
    duplicates: Counter[int] = Counter()
    for number, chosen in filters.items():
        shards[number] = replace(shards[number], filter=chosen)
        duplicates[shards[number].source] += chosen.duplicate_count
    return replace(dataset, shards=shards, duplicates=duplicates)


def _without_repeated_lines(dataset: Dataset) -> Dataset:
    """Held-out documents stay whole, and take no line away from the others."""
    shards = []
    for number, shard in enumerate(dataset.shards):
        unmarked = replace(shard.filter or Filter(), lines=b"")
        shards.append(NumberedShard(number, replace(shard, filter=unmarked), unmarked))
    path = _path_for(shards, {}, dataset.config.run.work_dir)
    filters = _saved_or(partial(mark_repeated_lines, dataset, shards), path)
    return replace(dataset, shards=[replace(shard, filter=filters[n]) for n, shard, _ in shards])


def _saved_or(choose: Callable[[], Filters], path: str | None) -> Filters:
    filters = _load(path) if path else None
    if filters is None:
        filters = choose()
        if path:
            _save(path, filters)
    return filters


def _path_for(
    shards: list[NumberedShard], caps: Mapping[int, int], work_dir: str | None
) -> str | None:
    """Where the filters of exactly these shards are saved, so that a rerun need not hash them."""
    identities = [(entry.number, entry.shard.source, entry.shard.identity) for entry in shards]
    if work_dir is None or any(identity is None for _, _, identity in identities):
        return None
    name = xxh3_128_hexdigest(json.dumps([_ORDER, identities, caps]).encode())
    return storage.join(work_dir, _FOLDER, name)


def _save(path: str, filters: Filters) -> None:
    rows = [
        [
            number,
            f.duplicates is not None,
            b64encode(f.duplicates or b"").decode(),
            f.holdout,
            f.sample,
            *([] if f.lines is None else [b64encode(f.lines).decode()]),
        ]
        for number, f in filters.items()
    ]
    with work_dir_errors(path):
        storage.write_bytes(path, zlib.compress(json.dumps([path[-32:], rows]).encode()))


def _load(path: str) -> Filters | None:
    """None if the file is missing, fails zlib's checksum, or was made under another name."""
    with work_dir_errors(path), suppress(FileNotFoundError, zlib.error):
        name, rows = json.loads(zlib.decompress(storage.read_bytes(path)))
        if name == path[-32:]:
            return {
                number: Filter(
                    b64decode(bitmap) if once else None,
                    holdout,
                    sample=sample,
                    lines=b64decode(lines[0]) if lines else None,
                )
                for number, once, bitmap, holdout, sample, *lines in rows
            }
    return None

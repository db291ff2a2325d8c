"""The choices that take a pass over the corpus: which copies go, and where `max_bytes` ends."""

from __future__ import annotations

import json
import zlib
from base64 import b64decode, b64encode
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_128_hexdigest

from isotok import __version__, storage
from isotok.corpus import Shard
from isotok.corpus.document_filter import Filter
from isotok.counting.checkpoints import work_dir_errors
from isotok.dataset import dedup
from isotok.engine import Executor
from isotok.progress import Progress

if TYPE_CHECKING:
    from isotok.text import Pipeline

_FOLDER = "choices-v1"

Filters = dict[int, Filter]
"""By the number of the shard."""


def narrow(
    shards: list[Shard],
    caps: Mapping[int, int],
    pipeline: Pipeline,
    executor: Executor,
    progress: Progress,
    work_dir: str | None,
) -> list[Shard]:
    """Add the duplicates to the shards' filters, and hold each source in `caps` to its bytes."""
    concerned = [
        dedup.NumberedShard(number, shard, shard.filter)
        for number, shard in enumerate(shards)
        if shard.filter and (shard.filter.duplicates is not None or shard.source in caps)
    ]
    path = _path_for(concerned, caps, work_dir)
    filters = _recall(path) if path else None
    if filters is None:
        filters = _choose(concerned, caps, pipeline, executor, progress)
        if path:
            _remember(path, filters)
    return [replace(shard, filter=filters.get(n, shard.filter)) for n, shard in enumerate(shards)]


def _choose(
    shards: list[dedup.NumberedShard],
    caps: Mapping[int, int],
    pipeline: Pipeline,
    executor: Executor,
    progress: Progress,
) -> Filters:
    of_source = {entry.shard.source: entry.filter for entry in shards}
    with progress.stage("Hashing", sum(entry.size for entry in shards), "B") as advance:
        stretches = dedup.enter(shards, pipeline, executor, advance)

    bitmaps: dict[int, bytearray] = defaultdict(bytearray)
    room = dict(caps)
    overflows = []
    with progress.stage("Choosing", len(stretches), "partitions") as advance:
        verdicts = executor.map(partial(dedup.judge, of_source), stretches)
        for stretch, verdict in zip(stretches, verdicts, strict=True):
            for number, positions in verdict.duplicates.items():
                _set_bits(bitmaps[number], positions)
            for source in room.keys() & verdict.kept_bytes.keys():
                if verdict.kept_bytes[source] > room[source]:
                    overflows.append((stretch, source, room.pop(source)))
                else:
                    room[source] -= verdict.kept_bytes[source]
            advance(1)
        ends = executor.map(partial(dedup.first_beyond, dict(of_source)), overflows)
        for (_, source, _), end in zip(overflows, ends, strict=True):
            of_source[source] = replace(of_source[source], sample=end)

    filters = {entry.number: of_source[entry.shard.source] for entry in shards}
    for number, bitmap in bitmaps.items():
        filters[number] = replace(filters[number], duplicates=bytes(bitmap))
    return filters


def _set_bits(bitmap: bytearray, positions: NDArray[np.uint64]) -> None:
    bitmap += bytes(max(0, int(positions.max()) // 8 + 1 - len(bitmap)))
    bits = (1 << positions % 8).astype(np.uint8)
    np.bitwise_or.at(np.frombuffer(bitmap, np.uint8), positions // 8, bits)


def _path_for(
    shards: list[dedup.NumberedShard], caps: Mapping[int, int], work_dir: str | None
) -> str | None:
    """Where choices for these very shards are kept, so that a rerun reads no corpus."""
    identities = [(entry.number, entry.shard.source, entry.shard.identity) for entry in shards]
    if work_dir is None or any(identity is None for _, _, identity in identities):
        return None
    name = xxh3_128_hexdigest(json.dumps([__version__, identities, caps]).encode())
    return storage.join(work_dir, _FOLDER, name)


def _remember(path: str, filters: Filters) -> None:
    rows = [
        [
            number,
            f.duplicates is not None,
            b64encode(f.duplicates or b"").decode(),
            f.holdout,
            f.sample,
        ]
        for number, f in filters.items()
    ]
    with work_dir_errors(path):
        storage.write_bytes(path, zlib.compress(json.dumps([path[-32:], rows]).encode()))


def _recall(path: str) -> Filters | None:
    """None if the file is missing, fails zlib's checksum, or was made under another name."""
    with work_dir_errors(path), suppress(FileNotFoundError, zlib.error):
        name, rows = json.loads(zlib.decompress(storage.read_bytes(path)))
        if name == path[-32:]:
            return {
                number: Filter(b64decode(bitmap) if once else None, holdout, sample=sample)
                for number, once, bitmap, holdout, sample in rows
            }
    return None

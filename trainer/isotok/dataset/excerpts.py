"""The parts of a dataset that are read after training: the held-out documents, and a sample.

An excerpt is built in one pass over the shards, so it can be taken from a Python generator too.
"""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from dataclasses import replace

from isotok.corpus import ReadReport, Shard, read
from isotok.corpus.document_filter import KEYS, Filter
from isotok.corpus.sampling import EvenSample
from isotok.corpus.shards import HeldDocuments
from isotok.text import ReadingPipeline

# A source's sample is halved when it exceeds both of these limits.
_SAMPLE_BYTES, _SAMPLE_SHARDS = 32 << 20, 16


class HeldOut:
    """The documents that `holdout` sets aside. They are not sampled, and they stay whole."""

    def __init__(self, pipeline: ReadingPipeline) -> None:
        self._pipeline = pipeline
        self._shards: list[Shard] = []

    def add(self, shard: Shard) -> None:
        if shard.reading.format == "counts":
            return
        chosen = shard.filter or Filter()
        held_out = replace(chosen, held_out=True, sample=KEYS, lines=None, truncate=None)
        shard = replace(shard, filter=held_out)
        if isinstance(shard.held, HeldDocuments):
            # Copying the held-out documents lets the rest of the shard be freed.
            batches = list(read(shard, self._pipeline, ReadReport()))
            size = sum(batch.nbytes for batch in batches)
            shard = replace(
                shard, size=size, held=HeldDocuments(batches, ReadReport()), filter=None
            )
        self._shards.append(shard)

    def shards(self) -> list[Shard]:
        return self._shards


class SourceSamples:
    """Evenly spaced shards of each source. Their size is bounded, however long the source is."""

    def __init__(self) -> None:
        self._samples: dict[int, EvenSample[Shard]] = defaultdict(EvenSample)

    def add(self, shard: Shard) -> None:
        sample = self._samples[shard.source]
        sample.add(shard)
        kept = sample.items()
        if len(kept) > _SAMPLE_SHARDS and sum(one.size for one in kept) > _SAMPLE_BYTES:
            sample.thin()

    def shards(self) -> list[Shard]:
        return [shard for sample in self._samples.values() for shard in sample.items()]


Excerpt = HeldOut | SourceSamples


class ShardStream:
    """The shards of a corpus with a Python object among its sources. They can be read only once.

    The stream keeps no shard that has passed, except for what `excerpt` takes from it.
    """

    def __init__(self, shards: Iterable[Shard], excerpt: Excerpt | None) -> None:
        self._excerpt = excerpt
        self._unread = self._passing(shards)
        self._length = 0

    def __iter__(self) -> Iterator[Shard]:
        if self._length:
            raise RuntimeError("The stream was read already. Call `Dataset.rereadable` first.")
        return self._unread

    def finish(self, kind: type[Excerpt]) -> tuple[list[Shard], int]:
        """Read any shards that are left. Returns the excerpt, and the length of the stream."""
        if not isinstance(self._excerpt, kind):
            raise RuntimeError(f"The stream's config did not ask for a {kind.__name__}.")
        deque(self._unread, maxlen=0)
        return self._excerpt.shards(), self._length

    def _passing(self, shards: Iterable[Shard]) -> Iterator[Shard]:
        for shard in shards:
            self._length += 1
            if self._excerpt:
                self._excerpt.add(shard)
            yield shard

"""How large a corpus's word table will be, estimated from short reads all over the corpus."""

import math
import time
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from statistics import fmean, median

from isotok.common.words import WordTable
from isotok.config.corpus_formats import COMPRESSED
from isotok.corpus import Batch, Corpus, ReadReport, Shard, read
from isotok.corpus.listing import Listing
from isotok.counting.word_blocks import TableSize
from isotok.progress import Advance
from isotok.storage import File
from isotok.text import Pipeline

PLACES = 256
BYTES_A_PLACE = 1 << 18
_MOST_CUTS = 1 << 16
_LONGEST_READ = 1 << 27
_USUAL_COMPRESSION = 3


@dataclass(frozen=True)
class Growth:
    sampled_bytes: int
    text_bytes: float
    """Of the whole corpus, once it is decompressed, parsed and selected."""
    table: TableSize
    counting_seconds: float
    """For one core."""


def estimate(corpus: Corpus, pipeline: Pipeline, advance: Advance) -> Growth | None:
    """None if the corpus is empty, or if some of it is in memory and can be read only once."""
    if not corpus.size:
        return None
    tally = _Tally(pipeline)
    used = [_used_bytes(corpus, source) for source in range(len(corpus.sources))]
    text_bytes = 0.0
    for number, source in enumerate(corpus.sources):
        if not used[number]:
            continue
        places = math.ceil(PLACES * used[number] / sum(used))
        expansion = tally.read(list(_places(corpus, number, places)), advance)
        whole = expansion * sum(file.size for file in corpus.listings[number].files)
        text_bytes += min(whole * float(source.sample or 1), source.max_bytes or math.inf)
    if not tally.text_bytes:
        return None
    scale = text_bytes / tally.text_bytes
    seconds = text_bytes * median(tally.seconds_a_byte)
    return Growth(tally.text_bytes, text_bytes, tally.table_at(scale), seconds)


def _used_bytes(corpus: Corpus, number: int) -> float:
    source, stored = corpus.sources[number], sum(f.size for f in corpus.listings[number].files)
    selected = min(stored * float(source.sample or 1), source.max_bytes or math.inf)
    return selected if source.weight != 0 else 0


def _places(corpus: Corpus, source: int, count: int) -> Iterator[tuple[Shard, float]]:
    """Evenly spaced shards of one source, each with the bytes of text to take from it."""

    def shards_of(files: Sequence[File], size: int) -> list[Shard]:
        sources, listings = corpus.sources[source : source + 1], (Listing(list(files)),)
        return list(replace(corpus, sources=sources, listings=listings).shards(size))

    files = corpus.listings[source].files
    ends = list(accumulate(file.size for file in files))
    if ends[-1] <= count * BYTES_A_PLACE:
        yield from ((shard, math.inf) for shard in shards_of(files, BYTES_A_PLACE))
        return
    offsets: dict[int, list[int]] = {}
    for place in range(count):
        offset = ends[-1] * place // count
        offsets.setdefault(bisect_right(ends, offset), []).append(offset)
    for first, in_file in offsets.items():
        # Small files are read in a row. A file that cannot be cut is read from its start.
        start = ends[first] - files[first].size
        last = max(bisect_right(ends, start + BYTES_A_PLACE), first + 1)
        shards = shards_of(files[first:last], max(BYTES_A_PLACE, files[first].size // _MOST_CUTS))
        starts = [start + shard.ranges[0].start for shard in shards]
        hits = Counter(bisect_right(starts, offset) - 1 for offset in in_file)
        yield from ((shards[n], times * BYTES_A_PLACE) for n, times in hits.items())


class _Tally:
    """Counts the text in two halves, which show how the table grows with the text."""

    def __init__(self, pipeline: Pipeline) -> None:
        self._pipeline = pipeline
        self._counters = [pipeline.counter(), pipeline.counter()]
        self._counted: list[list[WordTable]] = [[], []]
        self._turn = 0
        self.text_bytes = 0
        self.seconds_a_byte: list[float] = []

    def read(self, places: Sequence[tuple[Shard, float]], advance: Advance) -> float:
        """Count the start of each shard, and give the bytes of text in a stored byte."""
        ended: list[tuple[int, int]] = []
        for shard, wanted in places:
            started, found, taken = time.thread_time(), 0, 0
            # Only a shard that is read to its end shows how much text a stored byte holds.
            goes_on = shard.size <= 2 * wanted or (not ended and shard.size <= _LONGEST_READ)
            for batch in read(shard, self._pipeline, ReadReport()):
                found += batch.nbytes
                if taken < wanted:
                    reading = time.thread_time() - started
                    taken += (added := self._add(batch, wanted - taken))
                    counting = time.thread_time() - started - reading
                    self.seconds_a_byte.append(
                        reading / max(batch.nbytes, 1) + counting / max(added, 1)
                    )
                    started = time.thread_time()
                elif not goes_on:
                    break
            else:
                ended.append((found, shard.size))
            advance(1)
        if stored := sum(size for _, size in ended):
            return sum(found for found, _ in ended) / stored
        path = places[0][0].ranges[0].file.path
        return _USUAL_COMPRESSION if path.lower().endswith(COMPRESSED) else 1

    def table_at(self, scale: float) -> TableSize:
        """Heaps' law: each doubling of the text multiplies the table by about the same factor."""
        halves = [
            WordTable.sum([*counter.drain(), *counted])
            for counter, counted in zip(self._counters, self._counted, strict=True)
        ]
        whole = WordTable.sum(halves)

        def extended(size: Callable[[WordTable], int]) -> int:
            factor = size(whole) / fmean(map(size, halves)) if len(whole) else 1
            return round(size(whole) * math.pow(factor, math.log2(scale)))

        return TableSize(extended(len), extended(lambda table: len(table.words.content)))

    def _add(self, batch: Batch, most: float) -> int:
        offsets = batch.documents.offsets
        rows = min(int((offsets - offsets[0]).searchsorted(most)), len(batch.documents))
        documents = batch.documents.slice(0, rows)
        repeats = None if batch.repeats is None else batch.repeats[:rows]
        self._turn = 1 - self._turn
        if batch.split:
            assert repeats is not None
            self._counted[self._turn].append(WordTable.sum([WordTable(documents, repeats)]))
        else:
            self._counters[self._turn].add(documents, None, batch.continues)
        self.text_bytes += len(documents.content)
        return len(documents.content)

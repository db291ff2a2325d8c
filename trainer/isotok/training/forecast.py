"""How large a corpus's word table will be, estimated from short reads all over the corpus.

`training.check` turns that size into the forecast of memory, with `word_table.budget`.
"""

import math
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import accumulate
from statistics import fmean

from isotok.common.frozen import frozen_value
from isotok.common.word_table import WordTable
from isotok.config.corpus_formats import COMPRESSED
from isotok.corpus import Batch, Corpus, ReadReport, Shard, read
from isotok.corpus.sampling import EvenSample, shards_of
from isotok.counting.word_blocks import TableSize
from isotok.progress import Advance
from isotok.text import Pipeline

PLACES = 256
BYTES_A_PLACE = 1 << 18
_MOST_CUTS = 1 << 16
_LONGEST_READ = 1 << 27
_USUAL_COMPRESSION = 3


@frozen_value
class Growth:
    """The estimated size of a corpus's text and of its word table."""

    sampled_bytes: int
    text_bytes: float
    """The text of the whole corpus, once it is decompressed, parsed and selected."""
    table: TableSize
    longest_record: int
    """The bytes of text in the longest record that holds one of the sampled places."""
    words_in_lines: TableSize | None
    """With superwords, the table of the words in the lines that are kept."""


def estimate(
    corpus: Corpus,
    pipeline: Pipeline,
    advance: Advance,
    split: Pipeline | None,
    most_kept: int | None,
) -> Growth | None:
    """Count a sample and extrapolate. None if the corpus is empty or partly in memory.

    With superwords, `split` cuts lines into words, and the table keeps up to `most_kept` lines.
    """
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
    scale, halves = text_bytes / tally.text_bytes, tally.halves()
    table, words = _size_at(halves, scale), None
    if split and table.words:
        share = min((most_kept or table.words) / table.words, 1)
        words = _size_at([_distinct_words_of(half, split) for half in halves], scale * share)
    return Growth(tally.text_bytes, text_bytes, table, tally.longest_record, words)


def _size_at(halves: Sequence[WordTable], scale: float) -> TableSize:
    """The size of the table for `scale` times as much text as these two halves came from.

    By Heaps' law, each doubling of the text multiplies the table by about the same factor.
    """
    whole = WordTable.sum(halves)

    def extended(size: Callable[[WordTable], int]) -> int:
        factor = size(whole) / fmean(map(size, halves)) if len(whole) else 1
        return round(size(whole) * math.pow(factor, math.log2(scale)))

    return TableSize(extended(len), extended(lambda table: table.word_bytes))


def _distinct_words_of(lines: WordTable, split: Pipeline) -> WordTable:
    counter = split.counter()
    counter.add(WordTable.grouped([lines]).words)  # In the order of their hashes, words pile up.
    return counter.drain()[0]


def _used_bytes(corpus: Corpus, number: int) -> float:
    source, stored = corpus.sources[number], sum(f.size for f in corpus.listings[number].files)
    selected = min(stored * float(source.sample or 1), source.max_bytes or math.inf)
    return selected if source.weight != 0 else 0


def _places(corpus: Corpus, source: int, count: int) -> Iterator[tuple[Shard, float]]:
    """Evenly spaced shards of one source, each with the bytes of text to take from it."""
    files = corpus.listings[source].files
    ends = list(accumulate(file.size for file in files))
    if ends[-1] <= count * BYTES_A_PLACE:
        yield from ((shard, math.inf) for shard in shards_of(corpus, source, files, BYTES_A_PLACE))
        return
    # Files are picked first, since cutting a file into shards opens it.
    spacing = Fraction(ends[-1], count)
    picked = EvenSample[int](spacing)
    for number, file in enumerate(files):
        picked.add(number, file.size)
    for first, start, _ in picked.places():
        # Small files are read in a row. A file that cannot be cut is read from its start.
        last = max(bisect_right(ends, start + BYTES_A_PLACE), first + 1)
        size = max(BYTES_A_PLACE, files[first].size // _MOST_CUTS)
        shards = EvenSample[Shard](spacing, start)
        for shard in shards_of(corpus, source, files[first:last], size):
            shards.add(shard, shard.size)
        yield from ((shard, marks * BYTES_A_PLACE) for shard, _, marks in shards.places())


class _Tally:
    """Counts the text in two halves, which show how the table grows with the text."""

    def __init__(self, pipeline: Pipeline) -> None:
        self._pipeline = pipeline
        self._counters = [pipeline.counter(), pipeline.counter()]
        self._counted: list[list[WordTable]] = [[], []]
        self._turn = 0
        self.text_bytes = self.longest_record = 0

    def read(self, places: Sequence[tuple[Shard, float]], advance: Advance) -> float:
        """Count the start of each shard, and give the bytes of text in a stored byte."""
        ended: list[tuple[int, int]] = []
        for shard, wanted in places:
            found = taken = 0
            # Only a shard that is read to its end shows how much text a stored byte holds.
            goes_on = shard.size <= 2 * wanted or (not ended and shard.size <= _LONGEST_READ)
            for batch in read(shard, self._pipeline, ReadReport()):
                found += batch.nbytes
                self._note_longest(batch)
                if taken < wanted:
                    taken += self._add(batch, wanted - taken)
                elif not goes_on:
                    break
            else:
                ended.append((found, shard.size))
            if not found and shard.reading.format_of(shard.ranges[0].file.path) == "jsonl":
                self._find_record_around(shard)
            advance(1)
        if stored := sum(size for _, size in ended):
            return sum(found for found, _ in ended) / stored
        path = places[0][0].ranges[0].file.path
        return _USUAL_COMPRESSION if path.lower().endswith(COMPRESSED) else 1

    def halves(self) -> list[WordTable]:
        return [
            WordTable.sum([*counter.drain(), *counted])
            for counter, counted in zip(self._counters, self._counted, strict=True)
        ]

    def _find_record_around(self, shard: Shard) -> None:
        """Measure the record that covers a whole shard, by reading ever further before it."""
        part, found = shard.ranges[0], False
        while not found and part.start and 2 * (size := part.stop - part.start) <= _LONGEST_READ:
            part = replace(part, start=max(part.start - 2 * size, 0), stop=part.start)
            for batch in read(replace(shard, ranges=(part,)), self._pipeline, ReadReport()):
                self._note_longest(batch)
                found = True

    def _note_longest(self, batch: Batch) -> None:
        self.longest_record = max(self.longest_record, int(batch.documents.lengths.max(initial=0)))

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

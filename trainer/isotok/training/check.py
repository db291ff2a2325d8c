"""The work of `isotok check`: what a config would read, how it splits, and the memory needed."""

from bisect import bisect_right
from collections import Counter
from dataclasses import replace
from itertools import islice, zip_longest
from typing import NamedTuple

from isotok import corpus, word_table
from isotok.common import machine
from isotok.common.formatting import quantity
from isotok.common.strings import Strings
from isotok.config import Config, resolve
from isotok.corpus import limits
from isotok.corpus.batches import BATCH_BYTES
from isotok.corpus.sampling import shards_of
from isotok.counting.word_blocks import TableSize
from isotok.dataset import DataConfig, Mixture, open_dataset
from isotok.errors import IsotokError
from isotok.progress import Progress, warn
from isotok.storage import File
from isotok.text import Pipeline
from isotok.training import forecast
from isotok.training.preflight import preflight
from isotok.training.selecting import data_config, tokenizer_memory
from isotok.word_table import budget

_SHARD_BYTES = 1 << 20
_FILES_SAMPLED = _DOCUMENTS_SHOWN = 3
_CHARACTERS_SHOWN = 240
_BYTES_PER_FILE, _DOCUMENTS_PER_FILE = 1 << 16, 100
_USUAL_SIZE = 32768
_STORED_PER_TEXT_BYTE = 1.1  # A record also holds escapes and other fields.
_SAMPLING_MARGIN = 1.01  # If words never repeat, the estimate is as often too low as too high.
_BUILT_IN = ("It's 1234567 km, isn't it?\n", "    if getName(x):\n\treturn", "Größe: नमस्ते 今天 👍")


class Preview(NamedTuple):
    splits: list[list[str]]
    """The words that the first few documents start with. Empty without `quote`."""
    compared_bytes: int
    """How much text was found to be split alike by training's matchers and by `regex`."""


class Forecast(NamedTuple):
    growth: forecast.Growth
    kept: TableSize
    """What `max_distinct_words` leaves of the table."""
    memory: float
    """The `run.memory` that the run needs. Infinite if no machine can take the table."""


class Check:
    """A dry run of a config. Making it raises whatever a run would raise before it counts.

    Only with `quote` do its previews and errors hold text of the corpus.
    """

    def __init__(self, config: Config, progress: Progress, quote: bool = False) -> None:
        self._quote = quote
        self.recipe = resolve(config)
        preflight(self.recipe, config.output, progress)
        self._parallel_text = word_table.plan_parallel_text(config, progress)
        self.corpus = data_config(self.recipe).plan(progress)
        self._pipeline = self.recipe.pipeline()
        self._progress = progress

    def built_in_splits(self) -> list[list[str]]:
        """The words of a few texts that stand in for the corpus."""
        return [_as_text(self._pipeline.native_words(text)) for text in _BUILT_IN]

    def preview(self, source: int) -> Preview:
        """Split the start of a source. Raises IsotokError if `regex` splits it differently."""
        splits: list[list[str]] = []
        compared = 0
        for file in self.corpus.listings[source].files[:_FILES_SAMPLED]:
            if len(splits) >= _DOCUMENTS_SHOWN:
                break
            texts, are_words = self._start_of(source, file)
            starts = [text[:_CHARACTERS_SHOWN] for text in texts]
            if are_words:
                splits.append(starts)
                continue
            _compare_with_regex(self._pipeline, texts, file.path, self._quote)
            compared += sum(len(text.encode()) for text in texts)
            splits += [_as_text(self._pipeline.native_words(s)) for s in starts[:_DOCUMENTS_SHOWN]]
        return Preview(splits[:_DOCUMENTS_SHOWN] if self._quote else [], compared)

    def forecast(self) -> Forecast | None:
        """Estimate the word table from a sample, and warn if learning would exceed the budget."""
        config, run = self.recipe.config, self.recipe.config.run
        options = self.recipe.options(threads=machine.threads(run.workers))
        options = replace(options, sizes=options.sizes or (_USUAL_SIZE,))
        split = Pipeline(None, options.superwords.split) if options.superwords else None
        with self._progress.stage("Forecasting") as advance:
            most_kept = config.max_distinct_words
            found = forecast.estimate(self.corpus, self._pipeline, advance, split, most_kept)
        if found is None or not found.table.words:
            return None
        whole, free = found.table, machine.learning_memory(run.memory)

        def sample(words: int) -> TableSize:
            return TableSize(words, whole.word_bytes * words // whole.words)

        def needed(size: TableSize) -> float:
            of_shards = budget.memory_of_asked_shards(config, options, size)
            return budget.memory_needed(options, size) + of_shards

        kept = sample(min(config.max_distinct_words or whole.words, whole.words))
        if needed(kept) > free:
            most = bisect_right(range(1, kept.words), float(free), key=lambda n: needed(sample(n)))
            # The kept words may be longer than the average, so this leaves a margin.
            most = int(float(f"{0.9 * most:.2g}"))
            problem = budget.too_large(config, options, kept, needed, free, most)
            warn(f"By the forecast, a run here would stop after counting. {problem}")
        to_read = _memory_to_read(found.longest_record)
        if to_read > machine.usable_memory(run.memory):
            warn(
                f"By the forecast, a run here would stop at a record of "
                f"{quantity(found.longest_record, 'B')}. Raise run.memory, or divide the text."
            )
        with_text = machine.budget_for(to_read + tokenizer_memory(self.recipe))
        to_learn = needed(kept)
        if options.superwords and (words := found.words_in_lines):
            # The first stage is plain BPE, while the tables of lines and of words are both held.
            first = replace(options, superwords=None, sizes=(options.superwords.after,))
            held = kept.nbytes + words.nbytes
            to_learn = max(to_learn, held + budget.memory_needed(first, words))
        with_words = machine.budget_to_learn(_SAMPLING_MARGIN * to_learn)
        return Forecast(found, kept, max(with_words, with_text))

    def mixture(self) -> Mixture:
        """The size and weight of each source and group. This reads the whole corpus."""
        config = self.recipe.config
        data = DataConfig.of(config)
        with open_dataset(data, self._pipeline, self._progress, self.corpus) as dataset:
            mixture = dataset.survey()
            parallel = word_table.parallel_tables(config, dataset, self._parallel_text)
        if mixture.parts:
            word_table.check_parity(config, mixture, parallel)
        return mixture

    def _start_of(self, source: int, file: File) -> tuple[list[str], bool]:
        """The first texts of a file, and whether they are already words, as in a counts file."""
        shards = shards_of(self.corpus, source, [file], _SHARD_BYTES)[:1]
        batches = (b for s in shards for b in corpus.read(s, self._pipeline, corpus.ReadReport()))
        if (batch := next(batches, None)) is None:
            return [], False
        texts, left = [], _BYTES_PER_FILE
        for document in islice(batch.documents, _DOCUMENTS_PER_FILE):
            if left > 0:
                texts.append(document[:left].decode(errors="ignore"))
            left -= len(document)
        return texts, bool(batch.split)


def _memory_to_read(text_bytes: int) -> float:
    """The bytes needed to read a record with this much text. A short one needs none extra."""
    stored = _STORED_PER_TEXT_BYTE * text_bytes
    return limits.RECORD_COPIES * stored if text_bytes > 2 * BATCH_BYTES else 0


def _compare_with_regex(pipeline: Pipeline, texts: list[str], path: str, quote: bool) -> None:
    def mismatch(place: str, words: str) -> IsotokError:
        detail = f"{place}: {words}" if quote else f"{place} (--quote shows the words)"
        return IsotokError(
            f"Training would split {path} differently from the regex package, {detail}. This is "
            "a bug in isotok. Please report it, and do not train with this pipeline."
        )

    expected_counts: Counter[bytes] = Counter()
    for number, text in enumerate(texts, 1):
        native, expected = pipeline.native_words(text), pipeline.words(text)
        if native != expected:
            at = next(i for i, (a, b) in enumerate(zip_longest(native, expected)) if a != b)
            ours, theirs = _as_text(native[at : at + 3]), _as_text(expected[at : at + 3])
            raise mismatch(
                f"at word {at + 1} of document {number}",
                f"training gives {ours!r:.200} where regex gives {theirs!r:.200}",
            )
        expected_counts.update(expected)
    # Counting takes shortcuts of its own, so its result is compared too.
    counter = pipeline.counter()
    counter.add(Strings.of(texts))
    counts = Counter(counter.drain()[0].to_dict())
    if wrong := (counts - expected_counts) + (expected_counts - counts):
        raise mismatch("in counting", f"the counts of {_as_text(sorted(wrong)[:3])!r:.200} differ")


def _as_text(words: list[bytes]) -> list[str]:
    return [word.decode(errors="backslashreplace") for word in words]

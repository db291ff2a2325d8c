"""What a config would read and how it would split it, found without training."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from isotok import corpus, counting, output_folder
from isotok.config import Config, resolve
from isotok.corpus.listing import Listing
from isotok.dataset import DataConfig, Mixture, open_dataset
from isotok.progress import Progress
from isotok.storage import File

_SHARD_BYTES = 1 << 20
_SAMPLE_BYTES = 240
_SAMPLES_PER_SOURCE = 3


class Check:
    def __init__(self, config: Config, progress: Progress) -> None:
        """Raises whatever a run would raise before it counts."""
        self.recipe = resolve(config)
        output_folder.preflight(self.recipe, config.output, progress)
        counting.plan_parallel_text(config, progress)
        self.corpus = DataConfig.of(config).plan(progress)
        self._pipeline = self.recipe.pipeline()
        self._progress = progress

    def sample_splits(self, source: int) -> list[list[str]]:
        """The words that the first few documents of a source start with."""
        files = self.corpus.listings[source].files[:_SAMPLES_PER_SOURCE]
        splits = (words for file in files for words in self._first_splits(source, file))
        return list(islice(splits, _SAMPLES_PER_SOURCE))

    def mixture(self) -> Mixture:
        """Reads the whole corpus."""
        config = self.recipe.config
        data = DataConfig.of(config)
        with open_dataset(data, self._pipeline, self._progress, self.corpus) as dataset:
            mixture = dataset.survey()
        if mixture.parts:
            counting.check_parity(config, mixture)
        return mixture

    def _first_splits(self, source: int, file: File) -> Iterator[list[str]]:
        sources = self.corpus.sources[source : source + 1]
        alone = replace(self.corpus, sources=sources, listings=(Listing([file]),))
        shards = islice(alone.shards(_SHARD_BYTES), 1)
        batches = (b for s in shards for b in corpus.read(s, self._pipeline, corpus.ReadReport()))
        for batch in islice(batches, 1):
            starts = (text[:_SAMPLE_BYTES].decode(errors="ignore") for text in batch.documents)
            yield from [list(starts)] if batch.split else map(self._words, starts)

    def _words(self, text: str) -> list[str]:
        return [word.decode(errors="backslashreplace") for word in self._pipeline.words(text)]

"""What a config would read and how it would split it, found without training."""

from isotok import artifact, corpus
from isotok.config import Config, resolve
from isotok.counting.mixture import Mixture, check_shares
from isotok.counting.survey import survey
from isotok.engine import open_executor
from isotok.progress import Progress

_SHARD_BYTES = 1 << 20
_SAMPLE_BYTES = 240
_SAMPLES_PER_SOURCE = 3


class Inspection:
    def __init__(self, config: Config, progress: Progress) -> None:
        """Raises whatever a run would raise before it counts."""
        self.recipe = resolve(config)
        artifact.preflight(self.recipe, config.output, progress)
        check_shares(config.corpus)
        own_folders = [config.output, config.run.work_dir]
        self.corpus = corpus.plan(config.corpus, own_folders, self.recipe.huggingface, progress)
        self._pipeline = self.recipe.pipeline()
        self._progress = progress

    def sample_splits(self, source: int) -> list[list[str]]:
        """The words that the first few documents of a source start with."""
        alone = corpus.Corpus(
            (self.corpus.sources[source],), (self.corpus.listings[source],), self.corpus.huggingface
        )
        for shard in alone.shards(_SHARD_BYTES):
            for batch in corpus.read(shard, self._pipeline, corpus.ReadReport()):
                rows = range(min(len(batch.documents), _SAMPLES_PER_SOURCE))
                starts = [batch.documents[row][:_SAMPLE_BYTES] for row in rows]
                texts = [start.decode(errors="ignore") for start in starts]
                return [texts] if batch.split else list(map(self._words, texts))
        return []

    def mixture(self) -> Mixture:
        """Reads the whole corpus."""
        config = self.recipe.config
        with open_executor(config.run, self.corpus.size, True, self._progress) as executor:
            return survey(self.corpus, self._pipeline, config, executor, self._progress)

    def _words(self, text: str) -> list[str]:
        return [word.decode(errors="backslashreplace") for word in self._pipeline.words(text)]

"""The keys of a config that say which documents to read and how much each one counts."""

from collections.abc import Mapping
from dataclasses import replace
from decimal import Decimal
from typing import Any, Self

from isotok import corpus
from isotok.common.frozen import frozen_value
from isotok.config import Config, ConfigLike
from isotok.config.in_memory import as_sources
from isotok.config.loading import Draft
from isotok.config.run import Run
from isotok.config.sources import Balance, Source
from isotok.dataset.mixture import check_shares
from isotok.engine.ray.datasets import with_ray_datasets
from isotok.errors import ConfigError
from isotok.output_folder.ownership import require_spared
from isotok.progress import Progress


@frozen_value
class DataConfig:
    """What a command needs in order to read text, whether or not it trains."""

    sources: tuple[Source, ...]
    run: Run
    balance: Balance | None = None
    holdout: Decimal | None = None
    deduplicate: bool = False
    huggingface: bool = False
    """Read plain text line by line, as the trainers of `tokenizers` do."""
    outputs: tuple[str | None, ...] = ()
    """The paths that the command writes, which it must not read as data."""
    deduplicate_lines: bool = False
    is_reread: bool = False
    """The documents are needed again after counting, so counts cannot stand in for them."""
    is_sampled: bool = False
    """`Dataset.sample` will be called, so a stream must keep a sample as it passes."""
    whole_documents: bool = False
    """No long document is read in parts, even where the pipeline could cut it."""

    @classmethod
    def of(cls, config: Config) -> Self:
        return cls(
            config.corpus,
            config.run,
            config.balance,
            config.holdout,
            config.deduplicate,
            config.compat == "huggingface",
            (config.output, config.run.work_dir, config.run.holdout_file),
            config.deduplicate_lines,
            config.min_documents is not None,
            config.extend is not None,
        )

    @classmethod
    def load(
        cls, config: ConfigLike | None, data: Any, run: Mapping[str, Any] | None, **keys: Any
    ) -> Self:
        """Build one from the arguments of a Python call. All the others override `config`."""
        if config is None and data is None:
            raise ConfigError("There is no text to read. Give `data`, or a `config`.")
        draft = Draft(config)
        if data is not None:
            draft.put(("corpus",), as_sources(data))
        for key, value in (keys | ({"run": run} if run else {})).items():
            draft.put((key,), value)
        return cls.of(draft.finish(needs_size=False))

    @property
    def has_weights(self) -> bool:
        weighted = (s.weight != 1 or s.share or s.balance for s in self.sources)
        return self.balance is not None or any(weighted)

    def writing(self, *paths: str | None) -> Self:
        """A copy that also leaves `paths` out of the corpus, as the command writes them."""
        return replace(self, outputs=(*self.outputs, *paths))

    def plan(self, progress: Progress) -> corpus.Corpus:
        """List the files, and raise any error that shows before they are read."""
        check_shares(self.sources)
        found = corpus.plan(
            with_ray_datasets(self.sources), self.outputs, self.huggingface, progress
        )
        require_spared((file.path for file in found.files), self.outputs)
        return found

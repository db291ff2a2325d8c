"""The first step of the job: select the documents to train on."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from isotok.config import Recipe
from isotok.dataset import DataConfig, Dataset, open_dataset
from isotok.progress import Progress


@contextmanager
def select(recipe: Recipe, progress: Progress, unread: Sequence[str]) -> Iterator[Dataset]:
    """Open the config's dataset, without the paths in `unread`."""
    data = DataConfig.of(recipe.config).writing(*unread)
    with open_dataset(data, recipe.pipeline(), progress) as dataset:
        if recipe.config.min_documents:
            # Imported late for start-up: it loads the encoder, which most runs never use.
            from isotok.evaluate.document_counts import require_documents

            require_documents(dataset.corpus, "Remove min_documents, or train on the text itself.")
            yield dataset.rereadable()
        else:
            yield dataset

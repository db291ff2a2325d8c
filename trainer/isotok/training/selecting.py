"""The first step of the job: select the documents to train on."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from isotok.config import Recipe
from isotok.dataset import DataConfig, Dataset, open_dataset
from isotok.dataset.vocabulary_memory import BYTES_PER_TOKEN, reserve_vocabulary
from isotok.progress import Progress


@contextmanager
def select(recipe: Recipe, progress: Progress, unread: Sequence[str]) -> Iterator[Dataset]:
    """Open the config's dataset, without the paths in `unread`."""
    data = data_config(recipe).writing(*unread)
    with open_dataset(data, recipe.pipeline(), progress) as dataset:
        if recipe.config.min_documents:
            # Imported late for start-up: it loads the encoder, which most runs never use.
            from isotok.evaluate.document_counts import require_documents

            require_documents(dataset.corpus, "Remove min_documents, or train on the text itself.")
            yield dataset.rereadable()
        else:
            yield dataset


def data_config(recipe: Recipe) -> DataConfig:
    """The recipe's documents, with the budget that its tokenizers leave. They must fit."""
    data = DataConfig.of(recipe.config)
    if not (loaded := _loaded_tokens(recipe)):
        return data
    key = max(loaded, key=lambda key: BYTES_PER_TOKEN[key] * loaded[key])
    return reserve_vocabulary(data, key, loaded[key], "" if key == "extend" else f"remove `{key}`")


def tokenizer_memory(recipe: Recipe) -> int:
    """The most bytes that the run takes to encode text with what it has learned."""
    return max((BYTES_PER_TOKEN[key] * n for key, n in _loaded_tokens(recipe).items()), default=0)


def _loaded_tokens(recipe: Recipe) -> dict[str, int]:
    """The config's keys that encode text with the result, each with the tokens that it loads."""
    largest = max(recipe.sizes, default=0)
    tokens = {"extend": largest, "min_documents": largest, "holdout": sum(recipe.sizes)}
    return {key: n for key, n in tokens.items() if getattr(recipe.config, key)}

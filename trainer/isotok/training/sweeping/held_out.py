"""Refuses a candidate that would train on the text that the sweep evaluates it on.

`holdout` goes by a hash of each document. So two runs set the same text of a file aside only if
they read the same documents from it.
"""

from collections.abc import Iterator
from dataclasses import replace

from isotok.corpus import Corpus
from isotok.corpus.shards import Reading
from isotok.errors import ConfigError


def require_same_documents(name: str, trained_on: Corpus, held_out_from: Corpus) -> None:
    """Raise ConfigError if the candidate `name` divides a file of `held_out_from` another way."""
    evaluated = set(_readings(held_out_from))
    paths = {path for path, _ in evaluated}
    for path, reading in _readings(trained_on):
        if path in paths and (path, reading) not in evaluated:
            raise ConfigError(
                f"The candidate {name} changes the documents of {path}, so it would train on "
                "held-out text. Give --data PATH, with text that is not in the corpus."
            )


def _readings(corpus: Corpus) -> Iterator[tuple[str, Reading]]:
    """Each file, or source in memory, with only the options that decide its documents."""
    for source, listing in zip(corpus.sources, corpus.listings, strict=True):
        reading = replace(Reading.of(source, corpus.huggingface), group_by=None, on_error="fail")
        of_records = replace(reading, unit="document", separator=None)
        for file in listing.files:
            is_text = listing.is_source_code or reading.format_of(file.path) == "text"
            yield file.path, reading if is_text else of_records
        if source.path is None:
            yield source.label, of_records

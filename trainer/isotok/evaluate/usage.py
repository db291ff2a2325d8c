"""How often a tokenizer uses each token."""

import json
from collections.abc import Iterable
from typing import Self

import numpy as np
from numpy.typing import NDArray

from isotok.corpus import Batch
from isotok.errors import InputError
from isotok.tokenizer import Tokenizer
from isotok.tokenizer.bulk import Column

_BYTES_ONLY = {
    "type": "ByteLevel", "add_prefix_space": False, "trim_offsets": False, "use_regex": False,
}  # fmt: skip


class Usage:
    """The number of uses of each token id."""

    def __init__(self) -> None:
        self._counts = np.zeros(0, np.int64)
        self._total = 0

    def encode(self, tokenizer: Tokenizer, batch: Batch, factor: int) -> Column:
        """Encode the batch without the template, and count each of its tokens `factor` times."""
        ids, first = column = tokenizer.encode_column(batch.documents, continues=batch.continues)
        lengths = np.diff(first)
        self._grow(int(ids.max(initial=0)) + 1, factor * repeated_sum(lengths, batch))
        times = 1 if batch.repeats is None else batch.repeats.view(np.int64).repeat(lengths)
        np.add.at(self._counts, ids, times * factor)
        return column

    def of_tokens(self, ids: Iterable[int]) -> dict[int, int]:
        counts = self._counts.tolist()
        return {id: counts[id] if id < len(counts) else 0 for id in ids}

    def add(self, other: Self) -> None:
        self._grow(len(other._counts), other._total)
        self._counts[: len(other._counts)] += other._counts

    def _grow(self, size: int, tokens: int) -> None:
        self._total += tokens
        if self._total >= 2**63:
            raise InputError(
                "The data has 2**63 tokens or more. Scale its counts down, or its weights."
            )
        if size > len(self._counts):
            self._counts = np.pad(self._counts, (0, size - len(self._counts)))


def model_alone(base: Tokenizer) -> Tokenizer:
    """The model of `base` alone, to encode words that are already normalized and split."""
    document: dict[str, object] = base.document | {
        "added_tokens": [],
        "normalizer": None,
        "pre_tokenizer": _BYTES_ONLY if base.pipeline.byte_level else None,
        "post_processor": None,
    }
    return Tokenizer.from_files({"tokenizer.json": json.dumps(document).encode()})


def repeated_sum(values: NDArray[np.int64] | NDArray[np.bool_], batch: Batch) -> int:
    """Add up a value of each document, as many times as the document occurs."""
    if batch.repeats is None:
        return int(values.sum())
    return int((values.astype(object) * batch.repeats.astype(object)).sum())

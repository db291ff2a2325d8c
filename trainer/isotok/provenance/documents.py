"""How many documents get other ids from one tokenizer than from another."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from isotok.corpus.document_filter import Filter
from isotok.dataset import DataConfig, open_dataset
from isotok.evaluate.trial_text import Stream, TrialText
from isotok.progress import Progress
from isotok.strings import Strings
from isotok.tokenizer import Tokenizer


@dataclass
class DocumentChange:
    """The ids are the text's own, with no template around them."""

    documents: int = 0
    changed: int = 0
    tokens_a: int = 0
    tokens_b: int = 0

    def add(self, later: DocumentChange, /) -> None:
        for name, count in vars(later).items():
            vars(self)[name] += count


def compare_on(a: Tokenizer, b: Tokenizer, data: DataConfig, progress: Progress) -> DocumentChange:
    with open_dataset(data, a.pipeline, progress) as dataset:
        # A place where one tokenizer can cut a document may not suit the other. With a filter,
        # documents are read whole.
        shards = (replace(shard, filter=shard.filter or Filter()) for shard in dataset.shards)
        text = TrialText(replace(dataset, shards=shards), weighted=False)
        return text.sum(partial(_compare, a, b), a.pipeline, "Comparing")


def _compare(a: Tokenizer, b: Tokenizer, stream: Stream) -> DocumentChange:
    total = DocumentChange()
    for _, _, batch in stream:
        ours, theirs = _ids(a, batch.documents), _ids(b, batch.documents)
        is_changed = np.array([x != y for x, y in zip(ours, theirs, strict=True)])
        columns = np.ones(len(ours), np.int64), is_changed, ours.lengths // 4, theirs.lengths // 4
        total.add(DocumentChange(*(_sum(column, batch.repeats) for column in columns)))
    return total


def _ids(tokenizer: Tokenizer, documents: Strings) -> Strings:
    """Each document's ids, four bytes to an id."""
    ids, first = tokenizer.encode_column(documents)
    return Strings(4 * first, ids.view(np.uint8))


def _sum(column: NDArray[np.generic], repeats: NDArray[np.uint64] | None) -> int:
    return int((column if repeats is None else repeats.astype(object) * column.tolist()).sum())

"""How many documents get other ids from one tokenizer than from another."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from isotok.dataset import DataConfig, open_dataset
from isotok.evaluate.trial_text import Stream, TrialText
from isotok.evaluate.usage import repeated_sum
from isotok.progress import Progress
from isotok.tokenizer import Tokenizer
from isotok.training.extension_report import changed_documents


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
    # A place where one tokenizer can cut a document may not suit the other.
    with open_dataset(replace(data, whole_documents=True), a.pipeline, progress) as dataset:
        text = TrialText(dataset, weighted=False)
        return text.sum(partial(_compare, a, b), a.pipeline, "Comparing")


def _compare(a: Tokenizer, b: Tokenizer, stream: Stream) -> DocumentChange:
    total = DocumentChange()
    for _, _, batch in stream:
        ours, theirs = a.encode_column(batch.documents), b.encode_column(batch.documents)
        changed = changed_documents(ours, theirs)
        columns = np.ones_like(changed), changed, np.diff(ours.first), np.diff(theirs.first)
        total.add(DocumentChange(*(repeated_sum(column, batch) for column in columns)))
    return total

"""Encodes the same text with two tokenizers and counts what changes, for `diff` and `extend`."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from typing import Self

import numpy as np
from numpy.typing import NDArray

from isotok.common.frozen import frozen_value
from isotok.corpus import Batch
from isotok.dataset import Dataset
from isotok.evaluate.trial_text import Stream, TrialText
from isotok.evaluate.usage import model_alone, repeated_sum
from isotok.tokenizer import Tokenizer
from isotok.tokenizer.bulk import Column


class Changes:
    """Counts for each group of the text.

    The keys are `documents`, `changed` (documents), `before` and `after` (tokens),
    `unknown_before` and `unknown_after`, and any that `Comparer.more_counts` adds.
    """

    def __init__(self) -> None:
        self.groups: dict[str, Counter[str]] = defaultdict(Counter)

    def add(self, later: Self) -> None:
        for name, counts in later.groups.items():
            self.groups[name].update(counts)

    def total(self) -> Counter[str]:
        return sum(self.groups.values(), Counter[str]())


@frozen_value
class Comparer:
    """Two tokenizers to compare. No template is put around the ids."""

    before: Tokenizer
    after: Tokenizer
    keeps_words: bool = False
    """Whether the words of a counts file go straight to both models, without being split again."""
    more_counts: Callable[[Batch, NDArray[np.bool_]], Mapping[str, int]] | None = None
    """Gives further counts, from a batch and a mask of the documents in it that changed."""

    def compare(self, dataset: Dataset) -> Changes:
        """Count the changes in a dataset. Raises NoText if it is empty."""
        text = TrialText(dataset, weighted=False)
        return text.sum(self._compare_shard, dataset.pipeline, "Comparing")

    def _compare_shard(self, stream: Stream) -> Changes:
        changes, tokenizers = Changes(), {False: (self.before, self.after)}
        for group, _, batch in stream:
            are_words = bool(batch.split) and self.keeps_words
            if are_words not in tokenizers:
                tokenizers[True] = model_alone(self.before), model_alone(self.after)
            before, after = (
                tokenizer.encode_column(batch.documents, continues=batch.continues)
                for tokenizer in tokenizers[are_words]
            )
            changed = _changed_documents(before, after)
            changes.groups[group].update(
                self.more_counts(batch, changed) if self.more_counts else {},
                documents=repeated_sum(np.ones_like(changed), batch),
                changed=repeated_sum(changed, batch),
                before=repeated_sum(np.diff(before.first), batch),
                after=repeated_sum(np.diff(after.first), batch),
                unknown_before=_unknown(self.before, before, batch),
                unknown_after=_unknown(self.after, after, batch),
            )
        return changes


def _changed_documents(before: Column, after: Column) -> NDArray[np.bool_]:
    """A mask of the documents whose ids differ."""
    (old, old_first), (new, new_first) = before, after
    old_lengths, new_lengths = np.diff(old_first), np.diff(new_first)
    changed: NDArray[np.bool_] = old_lengths != new_lengths
    differs = old[np.repeat(~changed, old_lengths)] != new[np.repeat(~changed, new_lengths)]
    changed[np.repeat(np.flatnonzero(~changed), old_lengths[~changed])[differs]] = True
    return changed


def _unknown(tokenizer: Tokenizer, column: Column, batch: Batch) -> int:
    unknown = tokenizer.vocab.get(tokenizer.parsed.unknown or "")
    return 0 if unknown is None else repeated_sum(column.occurrences([unknown]), batch)

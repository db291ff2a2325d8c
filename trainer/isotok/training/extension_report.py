"""What `extend` did to the text: a table of before and after, and advice on the split."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from isotok import _core
from isotok.common.formatting import columns
from isotok.config import Recipe
from isotok.config.methods import keeping_marks
from isotok.config.sections import Extend
from isotok.corpus import Batch
from isotok.dataset import Dataset
from isotok.errors import InputError
from isotok.evaluate.table import TOTAL
from isotok.evaluate.trial_text import NoText, Stream, TrialText
from isotok.evaluate.usage import model_alone, repeated_sum
from isotok.text import unicode
from isotok.tokenizer import Tokenizer
from isotok.tokenizer.bulk import Column

_MARKS_WORTH_A_HINT = 0.1
"""As a share of a group's tokens. Nearly every mark costs a token that `marks` could save."""


class Comparison:
    """Compares an extended tokenizer with its base. Call `show` once the output is written."""

    def __init__(self, recipe: Recipe, dataset: Dataset) -> None:
        self._recipe = recipe
        self.dataset = dataset

    def show(self, files: Mapping[str, bytes]) -> None:
        recipe, progress = self._recipe, self.dataset.progress
        assert recipe.base and recipe.config.extend
        old, new = Tokenizer.from_files(recipe.base.to_files()), Tokenizer.from_files(files)
        title, text = self._text()
        meter = _Meter(old, new, recipe.config.extend.scripts)
        try:
            groups = TrialText(text, weighted=False).sum(meter, new.pipeline, "Comparing").groups
        except NoText:
            return
        except InputError as error:
            progress.warn(f"The result was not compared with its base. {error}")
            return
        progress.note(f"Before and after, on {title}:\n{_table(groups)}")
        if not recipe.superwords:  # Its split keeps marks, and is known to change old text.
            for advice in _advice(recipe, recipe.config.extend, groups):
                progress.warn(advice)

    def _text(self) -> tuple[str, Dataset]:
        if self._recipe.config.holdout:
            return "the held-out text", self.dataset.held_out()
        sample, is_whole = self.dataset.sample()
        title = "the training text" if is_whole else "a sample of the training text"
        return title, sample


class _Sums:
    def __init__(self) -> None:
        self.groups: dict[str, Counter[str]] = defaultdict(Counter)

    def add(self, later: Self) -> None:
        for name, counts in later.groups.items():
            self.groups[name].update(counts)


@dataclass(frozen=True)
class _Meter:
    old: Tokenizer
    new: Tokenizer
    scripts: tuple[str, ...]

    def __call__(self, stream: Stream) -> _Sums:
        sums, tokenizers = _Sums(), {False: (self.old, self.new)}
        for row, _, batch in stream:
            if batch.split not in tokenizers:
                tokenizers[True] = model_alone(self.old), model_alone(self.new)
            before, after = (
                tokenizer.encode_column(batch.documents, continues=batch.continues)
                for tokenizer in tokenizers[batch.split]
            )
            changed, outside = changed_documents(before, after), self._outside_scripts(batch)
            sums.groups[row].update(
                documents=repeated_sum(np.ones_like(changed), batch),
                changed=repeated_sum(changed, batch),
                outside=repeated_sum(outside, batch),
                changed_outside=repeated_sum(changed & outside, batch),
                before=repeated_sum(np.diff(before[1]), batch),
                after=repeated_sum(np.diff(after[1]), batch),
                unknown_before=_unknown(self.old, before, batch),
                unknown_after=_unknown(self.new, after, batch),
                marks=self._marks(batch),
            )
        return sums

    def _outside_scripts(self, batch: Batch) -> NDArray[np.bool_]:
        """The documents with no character of `scripts`. Without `scripts` there are none."""
        if not self.scripts:
            return np.zeros(len(batch.documents), np.bool_)
        ranges = unicode.union(*map(unicode.ranges, self.scripts)).tolist()
        own = re.compile("[" + "".join(rf"\U{a:08x}-\U{b:08x}" for a, b in ranges) + "]")
        texts = (document.decode(errors="ignore") for document in batch.documents)
        return np.array([not own.search(text) for text in texts], np.bool_)

    def _marks(self, batch: Batch) -> int:
        """How many combining marks a new token could hold, if the split let it."""
        marks = unicode.ranges("M")
        if self.scripts:
            allowed = unicode.union(*map(unicode.ranges, (*self.scripts, "Inherited")))
            marks = unicode.intersection(marks, allowed)
        once = np.ones(len(batch.documents), np.uint64)
        repeats = once if batch.repeats is None else batch.repeats
        codes, counts, _ = _core.count_units(batch.documents, repeats, True)
        return sum(counts[unicode.within(marks, codes)].tolist())


def changed_documents(before: Column, after: Column) -> NDArray[np.bool_]:
    """The documents whose ids differ."""
    (old, old_first), (new, new_first) = before, after
    old_lengths, new_lengths = np.diff(old_first), np.diff(new_first)
    changed: NDArray[np.bool_] = old_lengths != new_lengths
    differs = old[np.repeat(~changed, old_lengths)] != new[np.repeat(~changed, new_lengths)]
    changed[np.repeat(np.flatnonzero(~changed), old_lengths[~changed])[differs]] = True
    return changed


def _unknown(tokenizer: Tokenizer, column: Column, batch: Batch) -> int:
    ids, first = column
    places = np.flatnonzero(ids == tokenizer.vocab.get(tokenizer.parsed.unknown or "", -1))
    return repeated_sum(np.diff(places.searchsorted(first)), batch)


def _table(groups: Mapping[str, Counter[str]]) -> str:
    total = sum(groups.values(), Counter[str]())
    rows = [*(sorted(groups.items()) if len(groups) > 1 else ()), (TOTAL, total)]

    def cells(name: str, counts: Counter[str]) -> dict[str, str]:
        change = counts["after"] / counts["before"] - 1 if counts["before"] else 0
        shown = {
            "group": name,
            "tokens before": f"{counts['before']:,}",
            "after": f"{counts['after']:,}",
            "change": f"{change:+.1%}",
            "documents changed": f"{counts['changed']:,} of {counts['documents']:,}",
        }
        if total["unknown_before"]:
            shown["unknown"] = f"{counts['unknown_before']:,} to {counts['unknown_after']:,}"
        return shown

    table = [cells(*row) for row in rows]
    return columns([list(table[0]), *(list(row.values()) for row in table)], left=1)


def _advice(recipe: Recipe, extend: Extend, groups: Mapping[str, Counter[str]]) -> Iterator[str]:
    assert recipe.base
    total = sum(groups.values(), Counter[str]())
    own_split = recipe.base.document["pre_tokenizer"]
    if recipe.pre_tokenizer != own_split and total["changed_outside"]:
        remedy = "If they must keep their ids, remove extend.split."
        if keeping_marks(own_split) not in (None, own_split, recipe.pre_tokenizer):
            remedy = "`split: marks` changes only text with combining marks."
        yield (
            f"With the new split, {total['changed_outside']:,} of the {total['outside']:,} "
            f"documents that have no {' or '.join(extend.scripts)} get other ids. {remedy}"
        )
    if extend.split is None and keeping_marks(own_split) not in (None, own_split):
        cut = [n for n, c in groups.items() if c["marks"] > _MARKS_WORTH_A_HINT * c["after"]]
        if cut:
            yield (
                f"The base's split cuts words at combining marks in {', '.join(sorted(cut)[:5])}, "
                "and no token can span a cut. Set `split: marks` under `extend` for fewer tokens."
            )

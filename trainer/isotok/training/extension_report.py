"""What `extend` did to the text: a table of before and after, and advice on the split."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial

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
from isotok.evaluate.before_after import Changes, Comparer
from isotok.evaluate.table import TOTAL
from isotok.evaluate.trial_text import NoText
from isotok.evaluate.usage import repeated_sum
from isotok.progress import warn
from isotok.text import unicode
from isotok.tokenizer import Tokenizer

_MARKS_WORTH_A_HINT = 0.1
"""`split: marks` is advised above this many marks for a token. It saves about a token a mark."""


def report_extension(recipe: Recipe, files: Mapping[str, bytes], dataset: Dataset) -> None:
    """Compare the new tokenizer with its base. The output is written, so a fault only warns."""
    assert recipe.base and recipe.config.extend
    old, new = Tokenizer.from_files(recipe.base.to_files()), Tokenizer.from_files(files)
    if recipe.config.holdout:
        text, title = dataset.held_out(), "the held-out text"
    else:
        text, is_whole = dataset.sample()
        title = "the training text" if is_whole else "a sample of the training text"
    for_advice = partial(_counts_for_advice, recipe.config.extend.scripts)
    comparer = Comparer(old, new, keeps_words=True, more_counts=for_advice)
    try:
        changes = comparer.compare(replace(text, pipeline=new.pipeline))
    except NoText:
        return
    except InputError as error:
        warn(f"The result was not compared with its base. {error}")
        return
    dataset.progress.note(f"Before and after, on {title}:\n{_table(changes)}")
    if not recipe.superwords:  # Its split keeps marks, and is known to change old text.
        for advice in _advice(recipe, recipe.config.extend, changes):
            warn(advice)


def _counts_for_advice(
    scripts: tuple[str, ...], batch: Batch, changed: NDArray[np.bool_]
) -> dict[str, int]:
    outside = _outside_scripts(scripts, batch)
    return {
        "outside": repeated_sum(outside, batch),
        "changed_outside": repeated_sum(changed & outside, batch),
        "marks": _marks(scripts, batch),
    }


def _outside_scripts(scripts: tuple[str, ...], batch: Batch) -> NDArray[np.bool_]:
    """A mask of the documents with no character of `scripts`. All false if there are no scripts."""
    if not scripts:
        return np.zeros(len(batch.documents), np.bool_)
    ranges = unicode.union(*map(unicode.ranges, scripts)).tolist()
    own = re.compile("[" + "".join(rf"\U{a:08x}-\U{b:08x}" for a, b in ranges) + "]")
    texts = (document.decode(errors="ignore") for document in batch.documents)
    return np.array([not own.search(text) for text in texts], np.bool_)


def _marks(scripts: tuple[str, ...], batch: Batch) -> int:
    """The number of combining marks that new tokens could hold, if the split kept them in words."""
    marks = unicode.ranges("M")
    if scripts:
        allowed = unicode.union(*map(unicode.ranges, (*scripts, "Inherited")))
        marks = unicode.intersection(marks, allowed)
    once = np.ones(len(batch.documents), np.uint64)
    repeats = once if batch.repeats is None else batch.repeats
    codes, counts, _ = _core.count_units(batch.documents, repeats, True)
    return sum(counts[unicode.within(marks, codes)].tolist())


def _table(changes: Changes) -> str:
    groups, total = changes.groups, changes.total()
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


def _advice(recipe: Recipe, extend: Extend, changes: Changes) -> Iterator[str]:
    assert recipe.base
    groups, total = changes.groups, changes.total()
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

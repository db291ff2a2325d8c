"""The end of a training run with `holdout`: every size on the held-out text, in one pass."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, Self

from isotok.common.frozen import frozen_value
from isotok.dataset import Dataset, Mixture
from isotok.errors import InputError, IsotokError, explain
from isotok.evaluate.metrics import shares, text_figures, worst_group
from isotok.evaluate.table import render_text
from isotok.evaluate.tally import Meter, Tallies
from isotok.evaluate.trial_text import NoText, Stream, TrialText
from isotok.progress import warn
from isotok.tokenizer import Tokenizer
from isotok.training.holdout_file import lines_of, writing


def evaluate_holdout(
    folders: Mapping[int, Mapping[str, bytes]], dataset: Dataset, mixture: Mixture
) -> dict[str, Any] | None:
    """Show a table of each size on the held-out text, and return its figures for run.json.

    The result is None if no document was held out. The output is already written by then.
    The smallest size is the baseline, and the totals have the weights that training used.
    """
    progress, path = dataset.progress, dataset.config.run.holdout_file
    tokenizers = [Tokenizer.from_files(files) for files in folders.values()]
    names, is_weighted = list(map(str, folders)), dataset.config.has_weights
    baseline = names[0] if len(names) > 1 else None
    text = TrialText(dataset.held_out(), weighted=False)
    if is_weighted:
        text.weigh_as(mixture)
    try:
        with writing(path) as write:
            work = _Work(Meter(tokenizers, 0 if baseline else None), path is not None)
            found = work(())
            text.each(work, tokenizers[0].pipeline, "Evaluating", found.taking(write))
    except NoText:
        warn("`holdout` set no document aside. Raise it, or set `unit` for plain text.")
        return None
    except (InputError, OSError) as error:
        undone = "evaluated or written" if path else "evaluated"
        raise IsotokError(
            f"The tokenizer is trained, but the held-out text was not {undone}. {explain(error)}"
        ) from None
    base = found.tallies[0] if baseline else None
    figures = {
        name: text_figures(tally, text.unit, baseline=base)
        for name, tally in zip(names, found.tallies, strict=True)
    }
    by_group = shares(found.tallies[0])
    table = render_text(figures, by_group if is_weighted else None, baseline)
    progress.note(f"On the held-out text:\n{table}" + (f"\nWrote {path}" if path else ""))
    sizes = {
        name: {
            "total": asdict(total),
            "groups": {group: asdict(metrics) for group, metrics in groups.items()},
            "worst_group": worst_group(groups),
        }
        for name, (total, groups) in figures.items()
    }
    return {"baseline": baseline, "shares": by_group, "weighted": is_weighted, "sizes": sizes}


@dataclass
class _Found:
    """The tallies of some shards, and their documents as lines for `run.holdout_file`."""

    tallies: Tallies
    lines: list[bytes] = field(default_factory=list)

    def add(self, later: Self) -> None:
        self.tallies.add(later.tallies)
        self.lines += later.lines

    def taking(self, write: Callable[[bytes], object]) -> Callable[[Self], None]:
        """A function like `add`, which passes the lines to `write` and does not keep them."""

        def take(later: Self) -> None:
            self.tallies.add(later.tallies)
            write(b"".join(later.lines))

        return take


@frozen_value
class _Work:
    """The task for one shard: measure it, and copy its documents if `copies` is set."""

    meter: Meter
    copies: bool

    def __call__(self, stream: Stream) -> _Found:
        lines: list[bytes] = []

        def copying() -> Stream:
            for row, factor, batch in stream:
                lines.extend(lines_of(row, batch))
                yield row, factor, batch

        return _Found(self.meter(copying() if self.copies else stream), lines)

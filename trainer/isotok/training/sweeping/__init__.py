"""`sweep`: train a candidate for each combination of some options, and evaluate them together."""

from __future__ import annotations

from collections.abc import Mapping, Sequence, Sized
from dataclasses import replace
from typing import Any

from isotok import storage
from isotok.common.frozen import frozen_value
from isotok.config import Config, ConfigLike, resolve
from isotok.config.in_memory import as_sources
from isotok.config.loading import Draft
from isotok.dataset import DataConfig
from isotok.errors import ConfigError
from isotok.evaluate import Report, page
from isotok.evaluate.evaluating import one_of, run_evaluation, with_listed_entries
from isotok.progress import Progress
from isotok.progress.lines import python_progress
from isotok.training.sweeping.candidates import Candidate, list_candidates
from isotok.training.sweeping.loop import train_candidates
from isotok.training.where_it_runs import where_trained_runs

PAGE = "report.html"


def sweep(
    config: ConfigLike | None = None,
    vary: Mapping[str, Sequence[Any]] | None = None,
    *,
    data: Any = None,
    baseline: str | None = None,
    quote: bool = False,
    **keys: Any,
) -> Report:
    """Train a candidate for each combination of values, and return a `Report` that compares them.

    `output` gets a folder for each candidate, and `report.html`. Each candidate has the bytes that
    `train` would give. Candidates with the same pipeline share one count of the corpus. A candidate
    that is already there, from the same config and the same files, is not trained again.

    Args:
        config: A config file's path, a mapping or a `Config`, as for `train`.
        vary: The values to try for each key. A key may be dotted, such as `split.digits`.
        data: The text to evaluate on, in any form that `corpus` takes. By default, the documents
            that the config's `holdout` sets aside.
        baseline: The name of the candidate to compare the others with. By default, the first.
        quote: Whether the report and the page may hold excerpts of the text.
        **keys: Config keys, which override those of `config`. `output` is required.

    Raises:
        ConfigError: A candidate cannot work, or there is neither `holdout` nor `data`.
        InputError: The corpus or the data cannot be read.

    >>> vary = {"preset": ["gpt2", "llama3"]}
    >>> report = isotok.sweep(vary=vary, corpus="data", vocab_size=600, holdout=0.2, output="out")
    >>> [one.name for one in report.tokenizers]
    ['preset=gpt2', 'preset=llama3']
    >>> len(isotok.Tokenizer.load("out/preset=gpt2"))
    600
    """
    draft = Draft(config)
    for name, value in keys.items():
        draft.put((name,), as_sources(value) if name == "corpus" else value)
    base = draft.finish(needs_size=False)
    text = None if data is None else DataConfig.load(None, data, None)
    work = Sweep.of(base, vary or {}, text, baseline, quote)
    return with_listed_entries(run_sweep(work, python_progress()))


@frozen_value
class Sweep:
    """All that a sweep is asked to do."""

    candidates: list[Candidate]
    text: DataConfig
    """The text to evaluate on."""
    output: str
    baseline: str
    quote: bool

    @classmethod
    def of(
        cls,
        base: Config,
        vary: Mapping[str, Any],
        text: DataConfig | None,
        baseline: str | None,
        quote: bool,
    ) -> Sweep:
        """Check a sweep's options, without opening the corpus."""
        if base.output is None:
            raise base.error(("output",), "Say where to write: give -o DIR, or set output.")
        candidates = list_candidates(base, vary)
        for config in (base, *(candidate.config for candidate in candidates)):
            _require_rereadable(config)
        if text is None and not base.holdout:
            raise ConfigError(
                "A sweep compares its candidates on text that they were not trained on. Add "
                "`holdout: 0.01` to the config, or give --data PATH."
            )
        text = replace(text or DataConfig.of(base), run=base.run).writing(base.output)
        names = [name for candidate in candidates for name in _names_of_sizes(candidate)]
        return cls(candidates, text, base.output, one_of(names, baseline or names[0]), quote)


def run_sweep(work: Sweep, progress: Progress, given: Sequence[dict[str, Any]] = ()) -> Report:
    """Train the candidates, evaluate them and write the page.

    `given` has each candidate's config for run.json, where a job's own names copies of files.
    """
    page.check_destination(path := storage.join(work.output, PAGE))
    text = work.text.plan(Progress())  # A mistyped path must not wait until the training is done.
    held_out_from = text if work.text.holdout else None
    trained = train_candidates(work.candidates, held_out_from, work.output, progress, given)
    tokenizers, options, verdicts = {}, {}, []
    for candidate, sizes in zip(work.candidates, trained, strict=True):
        for name, tokenizer in zip(_names_of_sizes(candidate), sizes, strict=True):
            tokenizers[name], options[name] = tokenizer, candidate.options
            verdicts.append(where_trained_runs(tokenizer, candidate.config))
    progress.plan_steps("evaluate")
    progress.step("evaluate")
    found = run_evaluation(
        tokenizers, work.text, None, False, progress, work.baseline, quote=work.quote
    )
    described = [replace(one, options=options[one.name]) for one in found.tokenizers]
    page.write_page(report := replace(found, tokenizers=described), path, verdicts)
    progress.note(f"Wrote {path}")
    return report


def _names_of_sizes(candidate: Candidate) -> list[str]:
    """The folder of each of a candidate's tokenizers, within the sweep's output."""
    sizes = resolve(candidate.config).sizes
    return [f"{candidate.name}/{size}" if len(sizes) > 1 else candidate.name for size in sizes]


def _require_rereadable(config: Config) -> None:
    """Refuse text in memory that has no length, since it may be empty when it is read again."""
    for source in (*config.corpus, *((config.parity and config.parity.text) or ())):
        if source.path is None and not isinstance(source.data, Sized):
            raise ConfigError("A sweep reads its text more than once. Pass a list, or files.")

"""Training and tokenizing with other splits, beside the default preset, at 32,768 tokens.

    python -m benchmarks.splits DATA [options] [patterns] [models] [tokenizing] [scanners] [digits]

options      Training with options of `split`.
patterns     Training with nanochat's split, Seed-Coder's, and digits in threes from the right.
models       Training with the splits of other models.
tokenizing   `isotok tokenize` with some of those splits.
scanners     Training with each hand-written scanner, and with an automaton in its place.
digits       Counting and encoding a million digits, grouped from the right.
"""

import json
import time
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path

import isotok
from benchmarks.arguments import run_parts
from benchmarks.measure import ISOTOK, Measurement, in_turn, measure, megabytes, print_table
from isotok.common.strings import Strings
from isotok.text.splits import PATTERNS
from tests.helpers.published_splits import SPLITS

CORPORA = ("code", "prose")
DEFAULT = "The default preset"

_APERTUS = {"case": True, "word_prefix": "space", "newlines": "apart", "max_run": 16}
OPTIONS: dict[str, object] = {
    f"`{json.dumps(options).replace(chr(34), '')}`": options
    for options in [
        {"digits": 2},
        {"digits": 3, "digits_from": "right"},
        {"digits": "all", "newlines": "apart"},
        _APERTUS,
        {"digits": 3, "digits_from": "right", "case": True, "max_run": 64},
        {"max_run": 128},
        {"max_run": 1000},
    ]
}
_NAMES = list(SPLITS)
COMMON = {name: SPLITS[name] for name in _NAMES[:4]}
# SuperBPE's split is for a second stage. It keeps all text between two numbers as one word.
MODELS = {name: SPLITS[name] for name in _NAMES[4:] if name != "SuperBPE"}


def training_command(corpus: Path, split: object, output: Path) -> list[object]:
    chosen = ["--set", f"split={json.dumps(split)}"] if split else []
    return [*ISOTOK, "train", "--corpus", corpus, "--vocab-size", 32768, "-o", output, *chosen]


def compared(runs: Sequence[Mapping[str, Measurement]], name: str, base: str) -> Iterator[str]:
    """The time and the memory of one split on each corpus."""
    for found in runs:
        own, usual = found[name], found[base]
        yield f"{own.seconds:.2f} s, {own.seconds / usual.seconds:.2f}x"
        yield f"{megabytes(own.peak_bytes)}, {own.peak_bytes / usual.peak_bytes:.2f}x"


def report(runs: Sequence[Mapping[str, Measurement]], bases: Mapping[str, str]) -> None:
    header = [f"{what}, `{corpus}`" for corpus in CORPORA for what in ("Time", "Memory")]
    print_table(["Split", *header], ([n, *compared(runs, n, base)] for n, base in bases.items()))


def trained(
    data: Path, scratch: Path, splits: Mapping[str, object]
) -> list[dict[str, Measurement]]:
    def commands(corpus: Path) -> dict[str, list[object]]:
        return {name: training_command(corpus, own, scratch) for name, own in splits.items()}

    return [in_turn(commands(data / f"{corpus}.txt")) for corpus in CORPORA]


def training(splits: Mapping[str, object], data: Path, scratch: Path) -> None:
    splits = {DEFAULT: None, **splits}
    report(trained(data, scratch, splits), dict.fromkeys(splits, DEFAULT))


def tokenizing(data: Path, scratch: Path) -> None:
    splits = {DEFAULT: None, "Apertus's options": _APERTUS, **COMMON}
    runs = []
    for corpus in CORPORA:
        commands = {}
        for number, (name, split) in enumerate(splits.items()):
            folder = scratch / f"{corpus}-{number}"
            measure(training_command(data / f"{corpus}.txt", split, folder))
            files = ["--data", data / corpus, "-o", scratch / "shards", "--overwrite"]
            commands[name] = [*ISOTOK, "tokenize", folder, *files, "--format=megatron"]
        runs.append(in_turn(commands, runs=1))
    report(runs, dict.fromkeys(splits, DEFAULT))


def scanners(data: Path, scratch: Path) -> None:
    """A preset's pattern inside a group is not recognised, and so it is compiled."""
    splits: dict[str, object] = {}
    bases = {}
    for name in ("gpt2", "multilingual", "o200k", "deepseek-v3"):
        own = PATTERNS[name]
        grouped = [f"(?:{pattern})" for pattern in ([own] if isinstance(own, str) else own)]
        splits |= {name: name, f"`{name}`, compiled": grouped}
        bases[f"`{name}`, compiled"] = name
    report(trained(data, scratch, splits), bases)


def digits(data: Path, scratch: Path) -> None:
    split = {"digits": 3, "digits_from": "right"}
    measure(training_command(data / "prose.txt", split, scratch))
    tokenizer, text = isotok.Tokenizer.load(scratch), "1234567890" * 100_000
    tasks = {
        "Counting": lambda: tokenizer.pipeline.counter().add(Strings.of([text])),
        "Encoding": lambda: tokenizer.encode(text),
    }
    rows = []
    for name, task in tasks.items():
        start = time.perf_counter()
        task()
        rows.append([name, f"{time.perf_counter() - start:.3f} s"])
    print_table(["A million digits", "Time"], rows)


if __name__ == "__main__":
    run_parts(
        {
            "options": partial(training, OPTIONS),
            "patterns": partial(training, COMMON),
            "models": partial(training, MODELS),
            "tokenizing": tokenizing,
            "scanners": scanners,
            "digits": digits,
        }
    )

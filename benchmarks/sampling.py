"""What `max_distinct_words` costs and saves, and how well `isotok check` forecasts a run.

    python -m benchmarks.sampling DATA [words|superwords|budget|superwords_budget|forecast]...

`words` and `superwords` count held-out tokens, with one document of `prose` in twenty held out.
`budget` (BPE) and `superwords_budget` train on 800 MB and 8 GB of `web` in `run.memory: 3GB`. The
first to run writes DATA/web-8gb.txt, and leaves it there.
"""

import json
import zlib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from benchmarks import web
from benchmarks.arguments import run_parts
from benchmarks.corpora import records, write_records
from benchmarks.measure import ISOTOK, Measurement, measure, megabytes, print_table, warm
from isotok.common import machine
from isotok.config import load
from isotok.corpus import limits
from isotok.counting.word_blocks import TableSize
from isotok.progress import Progress
from isotok.training.check import Check
from isotok.word_table.budget import memory_needed

Keys = dict[str, object]
Rows = Iterator[list[object]]

LOCAL = {"executor": "local"}
SUPERWORDS: Keys = {"vocab_size": 65536, "superwords": {"after": 52000}}


def train(scratch: Path, keys: Keys) -> tuple[Measurement, dict[str, int]]:
    """Gives the run's record too."""
    (scratch / "config.yaml").write_text(json.dumps({"run": LOCAL, "output": "out"} | keys))
    measurement = measure([*ISOTOK, "train", scratch / "config.yaml"])
    return measurement, json.loads((scratch / "out/run.json").read_text())


def held_out_cost(data: Path, scratch: Path, keys: Keys, variants: list[Keys]) -> None:
    rows = list(records(*sorted(data.glob("prose/*.jsonl"))))
    held_out = [row for row in rows if zlib.crc32(row["text"].encode()) % 20 == 0]
    kept = (row for row in rows if zlib.crc32(row["text"].encode()) % 20)
    keys = keys | {"corpus": str(write_records(scratch / "train.jsonl", kept))}

    def run(variant: Keys) -> tuple[list[object], Counter[str]]:
        _, record = train(scratch, keys | variant)
        tokenizer = Tokenizer.from_file(str(scratch / "out/tokenizer.json"))
        texts, tokens = [row["text"] for row in held_out], Counter[str]()
        for row, ids in zip(held_out, tokenizer.encode_batch_fast(texts), strict=True):
            tokens[row["lang"]] += len(ids)
        return [f"{record['distinct_words']:,}", f"{record['word_bytes'] / 1e6:.1f} MB"], tokens

    def table() -> Rows:
        size, whole = run({})
        yield ["All words", *size, "", "", "", ""]
        for variant in variants:
            size, tokens = run(variant)
            costs = {language: tokens[language] / whole[language] - 1 for language in whole}
            overall = tokens.total() / whole.total() - 1
            shown = overall, costs["zh"], costs["ja"], max(costs.values())
            name = ", ".join(f"`{key}: {value}`" for key, value in variant.items())
            yield [name, *size, *(f"{cost:+.2%}" for cost in shown)]

    print_table(
        [
            "Learned from",
            "Distinct words",
            "Their bytes",
            "All",
            "Chinese",
            "Japanese",
            "Worst language",
        ],
        table(),
    )


def words(data: Path, scratch: Path) -> None:
    variants: list[Keys] = [{"max_distinct_words": most} for most in (320_000, 160_000)]
    held_out_cost(data, scratch, {"vocab_size": 32768}, [*variants, {"min_word_count": 2}])


def superwords(data: Path, scratch: Path) -> None:
    held_out_cost(
        data, scratch, SUPERWORDS, [{"max_distinct_words": 650_000}, {"min_word_count": 2}]
    )


def in_three_gigabytes(data: Path, scratch: Path, keys: Keys) -> None:
    """Both sizes of `web`, with the same keys."""
    small, large = data / "web.txt", data / "web-8gb.txt"
    if not large.exists():
        web.write(large.with_suffix(".part"), 8 * 10**9).replace(large)
    keys = keys | {"run": LOCAL | {"memory": "3GB"}}

    def table() -> Rows:
        first = None
        for path in (small, large):
            run, record = train(scratch, keys | {"corpus": str(warm(path))})
            first = first or run
            yield [
                megabytes(path.stat().st_size),
                f"{record['distinct_words']:,}",
                f"{run.seconds:.0f} s",
                f"{run.seconds / first.seconds:.1f}x",
                megabytes(run.peak_bytes),
            ]

    print_table(["Text", "Words kept", "Time", "Against the smaller", "Peak memory"], table())


def budget(data: Path, scratch: Path) -> None:
    keys: Keys = {"vocab_size": 65536, "preset": "gpt2", "max_distinct_words": 10_000_000}
    in_three_gigabytes(data, scratch, keys)


def superwords_budget(data: Path, scratch: Path) -> None:
    in_three_gigabytes(data, scratch, SUPERWORDS | {"max_distinct_words": 650_000})


def longest_record(folder: Path) -> int:
    """The bytes of the longest line in a folder of JSON Lines files."""
    longest = 0
    for path in folder.glob("*.jsonl"):
        with path.open("rb") as file:
            longest = max(longest, *map(len, file))
    return longest


def write_random_words(path: Path) -> Path:
    """Write 60 MB of words of 40 to 200 random letters, which is about the worst case for BPE."""
    dice = np.random.default_rng(0)
    ends = np.cumsum(dice.integers(40, 201, 500_000))
    text = dice.integers(ord("a"), ord("z") + 1, ends[-1], np.uint8)
    text[ends - 1] = ord(" ")
    path.write_bytes(text.tobytes())
    return path


def forecast(data: Path, scratch: Path) -> None:
    """`check`'s forecast, and the least budget that a run accepts, beside the real peak."""
    usual: Keys = {"vocab_size": 32768, "preset": "gpt2"}
    cases: dict[str, tuple[str | Path, Keys]] = {
        "`prose`": ("prose", usual),
        "`code`": ("code", usual),
        "`code` as plain text": ("code.txt", usual),
        "`web`": ("web.txt", usual | {"vocab_size": 65536}),
        "Superwords on `prose`": ("prose", SUPERWORDS),
        "Long random words": (write_random_words(scratch / "random.txt"), usual),
    }

    def table() -> Rows:
        for title, (name, keys) in cases.items():
            keys = keys | {"corpus": str(warm(data / name))}
            checked = Check(load(keys), Progress())
            told = checked.forecast()
            assert told
            run, record = train(scratch, keys)
            size = TableSize(record["distinct_words"], record["word_bytes"])
            needed = memory_needed(checked.recipe.options(threads=machine.cores()), size)
            to_read = machine.budget_for(limits.RECORD_COPIES * longest_record(data / name))
            figures = (told.memory, max(machine.budget_to_learn(needed), to_read))
            yield [
                title,
                f"{told.growth.table.words / 1e6:.2f} / {size.words / 1e6:.2f}",
                megabytes(run.peak_bytes),
                *(f"{megabytes(each)}, {each / run.peak_bytes:.2f}x" for each in figures),
            ]

    header = ["Corpus", "Million words, forecast / counted", "Peak", "Forecast", "Least budget"]
    print_table(header, table())


PARTS = {part.__name__: part for part in (words, superwords, budget, superwords_budget, forecast)}

if __name__ == "__main__":
    run_parts(PARTS)

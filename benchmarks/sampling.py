"""What `max_distinct_words` costs and saves, and how well `isotok check` forecasts a run.

    python -m benchmarks.sampling DATA [words|superwords|budget|forecast]...

`words` and `superwords` count held-out tokens, with one document of `prose` in twenty held out.
`budget` first writes DATA/web-8gb.txt, unless it is there.
"""

import json
import zlib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from tokenizers import Tokenizer

from benchmarks import web
from benchmarks.arguments import run_parts
from benchmarks.corpora import records, write_records
from benchmarks.measure import ISOTOK, Measurement, measure, megabytes, print_table, warm
from isotok.checking import Check
from isotok.config import load
from isotok.progress import Progress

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


def budget(data: Path, scratch: Path) -> None:
    """Both sizes of `web`, with the same keys."""
    small, large = data / "web.txt", data / "web-8gb.txt"
    if not large.exists():
        web.write(large.with_suffix(".part"), 8 * 10**9).replace(large)

    def table() -> Rows:
        methods: dict[str, Keys] = {
            "BPE": {"vocab_size": 65536, "preset": "gpt2", "max_distinct_words": 10_000_000},
            "Superwords": SUPERWORDS | {"max_distinct_words": 300_000},
        }
        for name, keys in methods.items():
            keys = keys | {"run": LOCAL | {"memory": "3GB"}}
            runs = [train(scratch, keys | {"corpus": str(warm(path))}) for path in (small, large)]
            for path, (run, record) in zip((small, large), runs, strict=True):
                times = f"{run.seconds:.0f} s", f"{run.seconds / runs[0][0].seconds:.1f}x"
                kept = f"{record['distinct_words']:,}"
                yield [
                    name,
                    megabytes(path.stat().st_size),
                    kept,
                    *times,
                    megabytes(run.peak_bytes),
                ]

    print_table(
        ["Method", "Text", "Words kept", "Time", "Against the smaller", "Peak memory"], table()
    )


def forecast(data: Path, scratch: Path) -> None:
    def table() -> Rows:
        for name in ("prose", "code", "web.txt"):
            keys: Keys = {"corpus": str(warm(data / name)), "vocab_size": 65536, "preset": "gpt2"}
            told = Check(load(keys), Progress()).forecast()
            assert told
            run, record = train(scratch, keys)
            yield [
                f"`{Path(name).stem}`",
                f"{told.growth.table.words / 1e6:.2f} / {record['distinct_words'] / 1e6:.2f}",
                f"{megabytes(told.memory)} / {megabytes(run.peak_bytes)}",
                f"{told.seconds:.1f} s / {run.seconds:.1f} s",
            ]

    print_table(["Forecast / run", "Million distinct words", "Memory", "Time"], table())


PARTS = {part.__name__: part for part in (words, superwords, budget, forecast)}

if __name__ == "__main__":
    run_parts(PARTS)

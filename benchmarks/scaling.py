"""How time and memory grow with the text, the distinct words, the shards and the workers.

python -m benchmarks.scaling DATA_DIR [DISTINCT_WORDS]

DATA_DIR holds code.txt. Its ten copies and the generated words need about 15 GB of temporary disk.
"""

import json
import shutil
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq

from benchmarks.measure import ISOTOK, Measurement, measure, megabytes, print_table, warm

Row = tuple[str, str, str, str]

_LETTERS = 9
_WORDS_AT_ONCE = 10**6


@dataclass(frozen=True)
class Training:
    process: Measurement
    counting_seconds: float
    merges: list[list[str]]


def train(corpus: Path, scratch: Path, **run: object) -> Training:
    output = scratch / "out"
    options = ["--preset", "gpt2", "--vocab-size", 32768, "--set", f"run={json.dumps(run)}"]
    process = measure([*ISOTOK, "train", "--corpus", corpus, "-o", output, *options])
    seconds = json.loads((output / "run.json").read_bytes())["seconds"]
    merges = json.loads((output / "tokenizer.json").read_bytes())["model"]["merges"]
    return Training(process, seconds["counting"] + seconds["summing"], merges)


def write_distinct_words(path: Path, count: int) -> None:
    """Each is a space and nine letters, which spell a number in base 26."""
    with path.open("wb") as file:
        for start in range(0, count, _WORDS_AT_ONCE):
            # The step shares no factor with 26, so no number comes twice.
            numbers = np.arange(start, min(start + _WORDS_AT_ONCE, count)) * 7_919_017_339
            text = np.full((len(numbers), 1 + _LETTERS), ord(" "), np.uint8)
            for place in range(_LETTERS):
                numbers, letters = np.divmod(numbers, 26)
                text[:, 1 + place] = letters + ord("a")
            file.write(text.data)


def more_text(code: Path, tenfold: Path, scratch: Path) -> Iterator[Row]:
    once, ten = train(code, scratch), train(tenfold, scratch)
    if once.merges != ten.merges:
        sys.exit("Ten copies of the text gave other merges than one.")
    yield _times(
        "From one copy of the code to ten: time to count",
        once.counting_seconds,
        ten.counting_seconds,
    )
    before, after = once.process.peak_bytes, ten.process.peak_bytes
    name = "From one copy of the code to ten: peak memory"
    yield name, megabytes(before), megabytes(after), f"{after / before:.2f}x as much"


def more_words(count: int, scratch: Path) -> Iterator[Row]:
    words, counts = scratch / "words.txt", scratch / "counts.parquet"
    write_distinct_words(words, count)
    options = ["--preset", "gpt2", "--set", "run.memory=1GB"]
    run = measure([*ISOTOK, "count", "--corpus", words, "-o", counts, *options])
    found = pq.read_metadata(counts).num_rows
    outcome = f"{found:,} counted in {run.seconds:.0f} s"
    name = f"To {count:,} distinct words, in `run.memory: 1GB`: peak memory"
    yield name, "", megabytes(run.peak_bytes), outcome


def more_shards(code: Path, scratch: Path) -> Iterator[Row]:
    few, many = (
        train(code, scratch, executor="ray", shard_size=-(-code.stat().st_size // shards))
        for shards in (100, 10_000)
    )
    before, after = few.process.parent_peak_bytes, many.process.parent_peak_bytes
    growth = f"{(after - before) / 1e6:+,.0f} MB"
    name = "From 100 shards of input to 10,000, on Ray: the driver's memory"
    yield name, megabytes(before), megabytes(after), growth


def more_workers(tenfold: Path, scratch: Path) -> Iterator[Row]:
    one, two = (train(tenfold, scratch, executor="ray", workers=n).counting_seconds for n in (1, 2))
    name = "From one Ray worker to two: time to count ten copies"
    yield name, f"{one:.1f} s", f"{two:.1f} s", f"{one / two:.2f}x as fast"


def _times(name: str, before: float, after: float) -> Row:
    return name, f"{before:.1f} s", f"{after:.1f} s", f"{after / before:.1f}x as long"


def rows(code: Path, distinct_words: int, scratch: Path) -> Iterator[Row]:
    (tenfold := scratch / "tenfold").mkdir()
    for copy in range(10):
        shutil.copyfile(code, tenfold / f"{copy}.txt")  # Links to one file would count once.
        warm(tenfold / f"{copy}.txt")
    yield from more_text(code, tenfold, scratch)
    yield from more_words(distinct_words, scratch)
    yield from more_shards(code, scratch)
    yield from more_workers(tenfold, scratch)


def main(data: str, distinct_words: str = "50_000_000") -> None:
    with tempfile.TemporaryDirectory() as scratch:
        measured = rows(warm(Path(data, "code.txt").resolve()), int(distinct_words), Path(scratch))
        print_table(["Change", "Before", "After", "Result"], measured)


if __name__ == "__main__":
    main(*sys.argv[1:])

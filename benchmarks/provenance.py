"""The share of a training run that goes to the content hashes of run.json.

    python -m benchmarks.provenance DATA [CORPUS...]

A run hashes each block as it is summed. Here the blocks are hashed alone, on as many threads. The
whole is a run's own total, which leaves out starting Python and writing the output.
"""

import json
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path
from statistics import median

from benchmarks.measure import ISOTOK, measure, print_table, warm
from isotok.common import machine
from isotok.config import load, resolve
from isotok.counting import count
from isotok.dataset import DataConfig, select
from isotok.engine.threads import ThreadExecutor
from isotok.progress import Progress

CORPORA = ("prose", "code")
RUNS = 3


def _seconds_to_hash(corpus: Path) -> float:
    config = load(corpus=corpus, vocab_size=32768)
    data, pipeline, times = DataConfig.of(config), resolve(config).pipeline(), []
    with closing(ThreadExecutor(machine.cores())) as executor:
        sums = count(select(data, data.plan(Progress()), pipeline, executor, Progress())).sums
        for _ in range(RUNS):
            start = time.perf_counter()
            list(executor.map(lambda block: block.load().sums_of_hashes(), sums))
            times.append(time.perf_counter() - start)
    return median(times)


def row(corpus: Path, output: Path) -> tuple[str, ...]:
    totals = []
    for _ in range(RUNS):
        measure([*ISOTOK, "train", "--corpus", warm(corpus), "--vocab-size", 32768, "-o", output])
        record = json.loads((output / "run.json").read_bytes())
        totals.append(record["seconds"]["total"])
    hashing, total = _seconds_to_hash(corpus), median(totals)
    figures = f"{hashing * 1000:.0f} ms", f"{total:.2f} s", f"{hashing / total:.1%}"
    return corpus.stem, f"{record['distinct_words']:,}", *figures


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        paths = [Path(sys.argv[1], f"{name}.txt") for name in sys.argv[2:] or CORPORA]
        header = ("Corpus", "Distinct words", "Hashing", "Run", "Share")
        print_table(header, (row(path, Path(scratch)) for path in paths))

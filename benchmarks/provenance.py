"""The share of a training run that goes to the content hashes of run.json.

    python -m benchmarks.provenance DATA [CORPUS...]

The run times that pass itself, and nothing else runs beside it. The whole is the run's own total,
which leaves out starting Python and writing the output.
"""

import json
import sys
import tempfile
from pathlib import Path

from benchmarks.measure import ISOTOK, measure, print_table, warm

CORPORA = ("prose", "code")
RUNS = 3


def row(corpus: Path, output: Path) -> tuple[str, ...]:
    runs = []
    for _ in range(RUNS):
        measure([*ISOTOK, "train", "--corpus", warm(corpus), "--vocab-size", 32768, "-o", output])
        record = json.loads((output / "run.json").read_bytes())
        runs.append((record["seconds"]["content hashes"], record["seconds"]["total"]))
    hashing, total = sorted(runs, key=lambda run: run[0] / run[1])[RUNS // 2]
    figures = f"{hashing * 1000:.0f} ms", f"{total:.2f} s", f"{hashing / total:.1%}"
    return corpus.stem, f"{record['distinct_words']:,}", *figures


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        paths = [Path(sys.argv[1], f"{name}.txt") for name in sys.argv[2:] or CORPORA]
        header = ("Corpus", "Distinct words", "Hashing", "Run", "Share")
        print_table(header, (row(path, Path(scratch)) for path in paths))

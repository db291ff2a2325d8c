"""Peak memory under `run.memory`, on inputs that strain it.

python -m benchmarks.memory DATA_DIR [groups|parity|workers|parquet|generator]...

DATA_DIR holds prose.txt and code.txt.
"""

import json
import sys
import tempfile
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.arguments import data_and_parts
from benchmarks.measure import ISOTOK, measure, megabytes, print_table, typical

Row = tuple[str, str, str, str]

_GENERATOR = """
import sys
from pathlib import Path

import isotok

def stored():
    rows = Path("/proc/self/status").read_text().splitlines()
    return next(int(row.split()[1]) * 1024 for row in rows if row.startswith("RssShmem"))

def documents():
    for _ in range(int(sys.argv[2])):
        with open(sys.argv[1]) as file:
            yield from iter(lambda: file.read(50_000), "")
    print(stored())

isotok.train(corpus=documents(), preset="gpt2", vocab_size=1000, run={"executor": "ray"})
"""


def texts(path: Path, length: int, count: int) -> Iterator[str]:
    with path.open() as file:
        yield from islice(cycle(iter(lambda: file.read(length), "")), count)


def write_jsonl(path: Path, documents: Iterator[str], groups: int) -> str:
    with path.open("w") as file:
        for number, text in enumerate(documents):
            print(json.dumps({"text": text, "group": f"g{number % groups}"}), file=file)
    return str(path)


def train(
    name: str, scratch: Path, memory: str, workers: int = 2, runs: int = 1, **keys: object
) -> Row:
    run = {"memory": memory, "workers": workers}
    config = {"preset": "gpt2", "vocab_size": 8192, "output": "out", "run": run} | keys
    (scratch / "config.yaml").write_text(json.dumps(config))
    try:
        done = typical([*ISOTOK, "train", scratch / "config.yaml"], runs)
    except RuntimeError as error:
        if "run.memory" not in str(error):
            raise
        return name, memory, "Refused", ""
    return name, memory, megabytes(done.peak_bytes), f"{done.seconds:.2f} s"


def groups(data: Path, scratch: Path) -> Iterator[Row]:
    for count in (1, 1000, 10_000):
        path = write_jsonl(scratch / "a.jsonl", texts(data / "code.txt", 280, 20_000), count)
        source = {"path": path, "group_by": "group"}
        yield train(f"6 MB of JSONL, groups: {count:,}", scratch, "400MB", runs=3, corpus=source)


def parity(data: Path, scratch: Path) -> Iterator[Row]:
    for count, memory in ((250, "400MB"), (1000, "400MB"), (1000, "4GB")):
        path = write_jsonl(scratch / "a.jsonl", texts(data / "code.txt", 300, 5000), count)
        source = {"path": path, "group_by": "group"}
        name = f"`parity` on 1.5 MB in {count:,} groups"
        yield train(name, scratch, memory, corpus=source, parity={})


def workers(data: Path, scratch: Path) -> Iterator[Row]:
    path = write_jsonl(scratch / "a.jsonl", texts(data / "code.txt", 10_000, 28_500), 1)
    yield train("300 MB of JSONL, `run.workers: 32`", scratch, "400MB", 32, corpus=path)


def parquet(data: Path, scratch: Path) -> Iterator[Row]:
    eight = pa.array(list(texts(data / "code.txt", 100_000, 8)))
    column = pa.DictionaryArray.from_arrays(pa.array(list(range(8)) * 300), eight)
    for kind in ("string", "dictionary"):
        path = scratch / "a.parquet"
        pq.write_table(pa.table({"text": column}), path, store_schema=kind == "dictionary")
        name = f"Parquet {kind} column that repeats eight texts of 100 kB"
        yield train(name, scratch, "300MB", corpus=str(path))


def generator(data: Path, scratch: Path) -> Iterator[Row]:
    """The pages of Ray's object store that the driver has written to, when the text ends."""
    path = data / "code.txt"
    for copies in (2, 6):
        done = measure([sys.executable, "-c", _GENERATOR, path, copies])
        name = f"Object store, for a generator of {megabytes(copies * path.stat().st_size)} on Ray"
        yield name, "", megabytes(int(done.output)), f"{done.seconds:.1f} s"


PARTS = {part.__name__: part for part in (groups, parity, workers, parquet, generator)}


if __name__ == "__main__":
    data, names = data_and_parts(PARTS)
    with tempfile.TemporaryDirectory() as scratch:
        rows = (row for name in names for row in PARTS[name](data, Path(scratch)))
        print_table(["Input", "`run.memory`", "Peak", "Time"], rows)

"""Peak memory under `run.memory`, on inputs that strain it.

python -m benchmarks.memory DATA_DIR [PART]...

groups, parity, workers, parquet, generator   Shapes of input.
copies       20 million copies of one line, and of one document.
vocabulary   Each command with 250,000 tokens. A refused one runs again in the budget that it names.
shards       `run.learn_shards`.
tokenize     `--shuffle`, and many groups.
extremes     300 forbidden patterns, a huge record, a huge word, and `audit` on one long line.
ulimit       `ulimit -v` in place of `run.memory`.

DATA_DIR holds prose.txt, code.txt and web.txt.
"""

import json
import re
import sys
import tempfile
from collections.abc import Iterator, Sequence
from itertools import cycle, islice, product, repeat
from pathlib import Path
from string import ascii_lowercase

import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.arguments import data_and_parts
from benchmarks.measure import ISOTOK, measure, megabytes, print_table, typical
from isotok.config.run import parse_size

Row = tuple[str, str, str, str, str]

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


def within(name: str, memory: str, command: Sequence[object], runs: int = 1) -> Iterator[Row]:
    """Run a command under a budget. If it stops and names a larger budget, try that too."""
    try:
        done = typical([*command, f"--set=run.memory={memory}"], runs)
    except RuntimeError as error:
        message = str(error).partition("\nerror: ")[2]
        if not re.search(r"run\.memory|limit", message):
            raise
        yield name, memory, "", "", "Refused"
        if named := re.search(r"run\.memory to (\d+MB)", message):
            yield from within(name, named[1], command, runs)
    else:
        verdict = "Inside" if done.peak_bytes <= parse_size(memory) else "OVER"
        yield name, memory, megabytes(done.peak_bytes), f"{done.seconds:.2f} s", verdict


def training(scratch: Path, workers: int = 2, **keys: object) -> list[object]:
    config = {"preset": "gpt2", "vocab_size": 8192, "output": "out", "run": {"workers": workers}}
    given = {key: value for key, value in (config | keys).items() if value is not None}
    (scratch / "config.yaml").write_text(json.dumps(given))
    return [*ISOTOK, "train", scratch / "config.yaml"]


def train(
    name: str, scratch: Path, memory: str, workers: int = 2, runs: int = 1, **keys: object
) -> Iterator[Row]:
    return within(name, memory, training(scratch, workers, **keys), runs)


def start_of(path: Path, characters: int, scratch: Path) -> str:
    """The start of a corpus, as documents of 2,000 characters."""
    return write_jsonl(scratch / f"{path.stem}.jsonl", texts(path, 2000, characters // 2000), 1)


def groups(data: Path, scratch: Path) -> Iterator[Row]:
    for count in (1, 1000, 10_000):
        path = write_jsonl(scratch / "a.jsonl", texts(data / "code.txt", 280, 20_000), count)
        source = {"path": path, "group_by": "group"}
        yield from train(
            f"6 MB of JSONL, groups: {count:,}", scratch, "400MB", runs=3, corpus=source
        )


def parity(data: Path, scratch: Path) -> Iterator[Row]:
    for count, memory in ((250, "400MB"), (1000, "400MB"), (1000, "4GB")):
        path = write_jsonl(scratch / "a.jsonl", texts(data / "code.txt", 300, 5000), count)
        source = {"path": path, "group_by": "group"}
        name = f"`parity` on 1.5 MB in {count:,} groups"
        yield from train(name, scratch, memory, corpus=source, parity={})


def workers(data: Path, scratch: Path) -> Iterator[Row]:
    path = write_jsonl(scratch / "a.jsonl", texts(data / "code.txt", 10_000, 28_500), 1)
    yield from train("300 MB of JSONL, `run.workers: 32`", scratch, "400MB", 32, corpus=path)


def parquet(data: Path, scratch: Path) -> Iterator[Row]:
    eight = pa.array(list(texts(data / "code.txt", 100_000, 8)))
    column = pa.DictionaryArray.from_arrays(pa.array(list(range(8)) * 300), eight)
    for kind in ("string", "dictionary"):
        path = scratch / "a.parquet"
        pq.write_table(pa.table({"text": column}), path, store_schema=kind == "dictionary")
        name = f"Parquet {kind} column that repeats eight texts of 100 kB"
        yield from train(name, scratch, "300MB", corpus=str(path))


def generator(data: Path, scratch: Path) -> Iterator[Row]:
    """The pages of Ray's object store that the driver has written to, when the text ends."""
    path = data / "code.txt"
    for copies in (2, 6):
        done = measure([sys.executable, "-c", _GENERATOR, path, copies])
        name = f"Object store, for a generator of {megabytes(copies * path.stat().st_size)} on Ray"
        yield name, "", megabytes(int(done.output)), f"{done.seconds:.1f} s", ""


def copies(data: Path, scratch: Path) -> Iterator[Row]:
    line, keys = "All rights are reserved.\n", {"vocab_size": 260}
    path = write_jsonl(scratch / "a.jsonl", (f"{n}\n{line * 100}" for n in range(200_000)), 1)
    name = "20 million copies of a line, `deduplicate_lines`"
    yield from train(name, scratch, "400MB", 2, 1, corpus=path, deduplicate_lines=True, **keys)
    with (scratch / "a.txt").open("w") as file:
        file.writelines(repeat(line * 1000, 20_000))
    name = "20 million copies of a document, `deduplicate`"
    source = {"path": str(scratch / "a.txt"), "unit": "line"}
    yield from train(name, scratch, "400MB", 2, 1, corpus=source, deduplicate=True, **keys)


def vocabulary(data: Path, scratch: Path) -> Iterator[Row]:
    large, text = scratch / "large", start_of(data / "prose.txt", 15_000_000, scratch)
    measure(training(scratch, corpus=str(data / "prose.txt"), vocab_size=250_000, output="large"))
    for command, *arguments in (
        ("eval", large),
        ("audit", large),
        ("prune", large, "--to=200000", "-o", scratch / "pruned"),
        ("diff", large, large),
        ("tokenize", large, "--format=megatron", "-o", scratch / "shards"),
    ):
        name = f"`{command}`, 250,000 tokens"
        yield from within(name, "500MB", [*ISOTOK, command, *arguments, "--data", text])
    code, extend = start_of(data / "code.txt", 15_000_000, scratch), {"base": "large", "add": 5000}
    command_line = training(scratch, corpus=code, extend=extend, preset=None, vocab_size=None)
    yield from within("`extend`, 250,000 tokens", "500MB", command_line)
    web = start_of(data / "web.txt", 30_000_000, scratch)
    command_line = training(scratch, corpus=web, vocab_size=200_000, min_documents=2, output="rare")
    yield from within("`min_documents`, 200,000 tokens", "600MB", command_line)


def shards(data: Path, scratch: Path) -> Iterator[Row]:
    command = training(scratch, corpus=start_of(data / "web.txt", 20_000_000, scratch))
    for count, memory in ((256, "500MB"), (256, "1100MB"), (64, "500MB")):
        name = f"20 MB of `web`, `run.learn_shards: {count}`"
        yield from within(name, memory, [*command, f"--set=run.learn_shards={count}"])


def tokenize(data: Path, scratch: Path) -> Iterator[Row]:
    text = start_of(data / "prose.txt", 100_000_000, scratch)
    measure(training(scratch, corpus=text))
    command = [*ISOTOK, "tokenize", scratch / "out", "--format=megatron", "-o"]
    shuffled = [*command, scratch / "shuffled", "--data", text, "--shuffle=1"]
    yield from within("`tokenize --shuffle`", "250MB", shuffled)
    path = write_jsonl(scratch / "a.jsonl", texts(data / "code.txt", 280, 20_000), 1000)
    grouped = [*command, scratch / "grouped", "--data", path, "--set=corpus.group_by=group"]
    yield from within("`tokenize`, 1,000 groups", "400MB", grouped)


def extremes(data: Path, scratch: Path) -> Iterator[Row]:
    text = start_of(data / "code.txt", 4_900_000, scratch)
    stems = islice(map("".join, product(ascii_lowercase, repeat=2)), 300)
    patterns = [{"pattern": rf"secret{stem}\w+"} for stem in stems]
    name = "300 forbidden patterns"
    yield from train(name, scratch, "400MB", corpus=text, forbidden_tokens=patterns)
    lines = next(texts(data / "code.txt", 4_900_000, 1))
    for name, content in (("with line breaks", lines), ("in one line", lines.replace("\n", " "))):
        (scratch / "a.txt").write_text(content)
        command = [*ISOTOK, "audit", scratch / "out", "--data", scratch / "a.txt"]
        yield from within(f"`audit` on 4.9 MB {name}", "500MB", command)
    with (scratch / "a.jsonl").open("w") as file:
        file.writelines(['{"text": "', *repeat("some words" * 100_000, 500), '"}\n'])
    yield from train("One record of 500 MB", scratch, "500MB", corpus=str(scratch / "a.jsonl"))
    (scratch / "a.txt").write_text("a" * 30_000_000)
    yield from train("30 MB of `a`", scratch, "500MB", corpus=str(scratch / "a.txt"))


def ulimit(data: Path, scratch: Path) -> Iterator[Row]:
    """With no limit, counting these words takes over 1 GB."""
    counting = ["count", "--corpus", data / "web.txt", "--preset=gpt2", "-o", scratch / "a.parquet"]
    done = measure(["sh", "-c", 'ulimit -v 1500000 && exec "$@"', "sh", *ISOTOK, *counting])
    name, seconds = "`count` on `web`, `ulimit -v 1500000`", f"{done.seconds:.1f} s"
    verdict = "Inside" if done.peak_bytes <= 768e6 else "OVER"
    yield name, "768MB, by default", megabytes(done.peak_bytes), seconds, verdict


_SHAPES = (groups, parity, workers, parquet, generator)
PARTS = {
    part.__name__: part
    for part in (*_SHAPES, copies, vocabulary, shards, tokenize, extremes, ulimit)
}


if __name__ == "__main__":
    data, names = data_and_parts(PARTS)

    def rows() -> Iterator[Row]:
        for name in names:
            with tempfile.TemporaryDirectory() as scratch:
                yield from PARTS[name](data, Path(scratch))

    print_table(["Input", "`run.memory`", "Peak", "Time", "Result"], rows())

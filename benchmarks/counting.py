"""Counting `code` on one core, beside gigatoken encoding it on one core.

    python -m benchmarks.counting DATA

Ours is the whole counting stage of a run, reading the file included. gigatoken gets the
tokenizer of that run, and the text already in memory.
"""

import json
import os
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.arguments import data_and_parts
from benchmarks.measure import ISOTOK, measure, print_table, warm

SPLITS = ("gpt2", "llama3", "multilingual")
RUNS = 3


def our_seconds(corpus: Path, split: str, output: Path) -> float:
    options = ("--preset", split, "--vocab-size", 32768, "--set", "run.workers=1")
    measure([*ISOTOK, "train", "--corpus", warm(corpus), "-o", output, *options])
    seconds = json.loads((output / "run.json").read_bytes())["seconds"]
    return float(seconds["counting"] + seconds["summing"])


def their_seconds(blocks: list[bytes], split: str, output: Path) -> float:
    import gigatoken

    document = json.loads((output / "tokenizer.json").read_bytes())
    if split == "gpt2":  # gigatoken knows this split only as the one built into ByteLevel.
        to_bytes = document["pre_tokenizer"]["pretokenizers"][-1]
        document["pre_tokenizer"] = to_bytes | {"use_regex": True}
    encoder = gigatoken.Tokenizer.from_json(json.dumps(document))
    start = time.perf_counter()
    for block in blocks:
        encoder.encode(block)
    return time.perf_counter() - start


def rows(corpus: Path, output: Path) -> Iterator[tuple[str, ...]]:
    with corpus.open("rb") as file:
        blocks = list(iter(lambda: file.read(1 << 20) + file.readline(), b""))
    size = corpus.stat().st_size / 1e6
    for split in SPLITS:
        ours = min(our_seconds(corpus, split, output) for _ in range(RUNS))
        theirs = min(their_seconds(blocks, split, output) for _ in range(RUNS))
        yield split, f"{size / ours:.0f} MB/s", f"{size / theirs:.0f} MB/s", f"{theirs / ours:.2f}x"


if __name__ == "__main__":
    data, _ = data_and_parts()
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    with tempfile.TemporaryDirectory() as scratch:
        header = ("Split", "isotok counts", "gigatoken encodes", "Ratio")
        print_table(header, rows(data / "code.txt", Path(scratch)))

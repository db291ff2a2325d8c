"""`isotok tokenize` as a whole process, with GPT-2's vocabulary, from JSON Lines to Megatron.

    python -m benchmarks.tokenizing DATA_DIR [speed] [datatrove] [memory] [growth]

speed       Beside gigatoken's `encode_files`, on `prose` and `code`.
datatrove   Beside datatrove's `DocumentTokenizer`, on `prose`.
memory      With `prose` once and ten times over, and with `code` as one document.
growth      Adding `prose` to a set of `code`, changing a weight, and `verify`.

GPT-2 is downloaded, unless the variable GPT2 names a folder that holds it.
"""

import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

import isotok
from benchmarks.arguments import data_and_parts
from benchmarks.measure import ISOTOK, Measurement, measure, megabytes, print_table, warm

_RUNS = 3


def run_ours(scratch: Path, corpus: Path, *options: str) -> tuple[Measurement, int]:
    """Also gives the number of tokens, less the end tokens."""
    output = scratch / "shards"
    arguments = ["--data", warm(corpus), "-o", output, "--format=megatron", *options]
    run = measure([*ISOTOK, "tokenize", scratch / "gpt2", *arguments])
    sizes = json.loads((output / "manifest.json").read_bytes())["splits"]["train"]
    shutil.rmtree(output)
    return run, sizes["tokens"] - sizes["documents"]


def run_peer(scratch: Path, corpus: Path, peer: str) -> tuple[Measurement, int]:
    arguments = [peer, scratch / "gpt2/tokenizer.json", warm(corpus), scratch / peer]
    run = measure([sys.executable, "-m", "benchmarks.tokenizing_peers", *arguments])
    return run, int(run.output.split()[-1])


def compare(scratch: Path, corpus: Path, peer: str, runs: int) -> list[str]:
    """The median run of each. They take turns, since a machine's speed drifts."""
    # The peers always take the spelling of a special token for that token.
    turns = [
        (run_ours(scratch, corpus, "--parse-special-tokens"), run_peer(scratch, corpus, peer))
        for _ in range(runs)
    ]
    (ours, tokens), (theirs, their_tokens) = (
        sorted(own, key=lambda found: found[0].seconds)[runs // 2]
        for own in zip(*turns, strict=True)
    )
    if tokens != their_tokens:
        sys.exit(f"On {corpus.name}, isotok gave {tokens:,} tokens and {peer} {their_tokens:,}.")
    ratio = f"{theirs.seconds / ours.seconds:.2f}x as fast"
    return [corpus.name, f"{tokens:,}", cost(ours), cost(theirs), ratio]


def cost(run: Measurement) -> str:
    return f"{run.seconds:.1f} s, {megabytes(run.peak_bytes)}"


def speed(data: Path, scratch: Path) -> None:
    rows = (compare(scratch, data / name, "gigatoken", _RUNS) for name in ("prose", "code"))
    print_table(["Corpus", "Tokens", "isotok", "gigatoken", "isotok is"], rows)


def datatrove(data: Path, scratch: Path) -> None:
    row = compare(scratch, data / "prose", "datatrove", 1)
    print_table(["Corpus", "Tokens", "isotok", "datatrove", "isotok is"], [row])


def memory(data: Path, scratch: Path) -> None:
    (tenfold := scratch / "tenfold").mkdir()
    for copy in range(10):
        for path in (data / "prose").glob("*.jsonl"):
            shutil.copyfile(path, tenfold / f"{copy}-{path.name}")  # Links would count once.
    shuffled = ["--shuffle=0", "--set=run.memory=500MB"]
    small = ["--shuffle=0", "--set=run.memory=250MB"]
    cases = {
        "prose": [data / "prose"],
        "Ten copies of prose": [tenfold],
        "code as one document": [data / "code.txt"],
        "prose, shuffled in `run.memory: 500MB`": [data / "prose", *shuffled],
        "prose, shuffled in `run.memory: 250MB`": [data / "prose", *small],
        "Ten copies, shuffled in `run.memory: 500MB`": [tenfold, *shuffled],
    }
    runs = ((name, *run_ours(scratch, *case)) for name, case in cases.items())
    rows = ([name, f"{tokens:,}", megabytes(run.peak_bytes)] for name, run, tokens in runs)
    print_table(["Corpus", "Tokens", "Peak memory"], rows)


def growth(data: Path, scratch: Path) -> None:
    output = scratch / "grown"
    first = ["tokenize", scratch / "gpt2", "--format=megatron", "-o", output]
    first += ["--data", warm(data / "code")]
    both = [*first, "--data", warm(data / "prose")]
    steps = {
        "Encode code": first,
        "Add prose": both,
        "Change a weight": [*both, "--set=corpus.1.weight=2"],
        "Verify": ["verify", output],
    }
    rows = ([name, cost(measure([*ISOTOK, *arguments]))] for name, arguments in steps.items())
    print_table(["Step", "Cost"], rows)
    shutil.rmtree(output)


PARTS = {"speed": speed, "datatrove": datatrove, "memory": memory, "growth": growth}

if __name__ == "__main__":
    data, names = data_and_parts(PARTS)
    with tempfile.TemporaryDirectory() as folder:
        gpt2 = isotok.Tokenizer.load(os.environ.get("GPT2", "openai-community/gpt2"))
        gpt2.save(Path(folder, "gpt2"))
        for part in names:
            PARTS[part](data, Path(folder))

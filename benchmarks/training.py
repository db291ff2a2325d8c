"""Whole training runs, isotok and the peers in turn.

    python -m benchmarks.training DATA [RACE]...

With no race named, all are run, which takes about 30 minutes on 2 cores.
"""

import json
import math
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.measure import ISOTOK, in_turn, megabytes, print_table

_FASTEST = ("gigabpe", "gigatoken")
_ALL = (*_FASTEST, "rustbpe", "tokenizers")
_MODES = {
    "isotok": (),
    "isotok, compat": ("--set", "compat=huggingface", "--set", "special_tokens=[]"),
    "isotok, embedded Ray": ("--set", "run.executor=ray"),
}
_LABELS = {
    "isotok, compat": "isotok with `compat: huggingface`",
    "isotok, embedded Ray": "isotok on an embedded Ray",
}
_MODELS = {
    "gpt2": "Byte-level BPE",
    "bert": "WordPiece",
    "words": "WordLevel",
    "llama2": "BPE with byte fallback",
    "t5": "Unigram",
}
_TEXTS = {"cjk": "Chinese and Japanese", "small": "1 MB of prose", "web": "generated web text"}


@dataclass(frozen=True)
class Race:
    corpus: str
    peers: tuple[str, ...]
    preset: str = "gpt2"
    size: int = 32768
    modes: tuple[str, ...] = ("isotok",)
    limit: float = math.inf
    """The seconds after which a peer is stopped."""

    @property
    def title(self) -> str:
        model = _MODELS.get(self.preset, f"The `{self.preset}` preset")
        return f"{model} on {_TEXTS.get(self.corpus, self.corpus)}, {self.size:,} tokens"


RACES = {
    "prose": Race("prose", _ALL, modes=tuple(_MODES)),
    "code": Race("code", _ALL, modes=tuple(_MODES)),
    "prose-262144": Race("prose", _FASTEST, size=262144, limit=40),
    "code-262144": Race("code", _FASTEST, size=262144, limit=40),
    "cjk": Race("cjk", _ALL),
    "small": Race("small", ("gigabpe",), size=8192),
    "bert": Race("prose", ("tokenizers WordPiece",), "bert"),
    "words": Race("prose", ("tokenizers WordLevel",), "words"),
    "llama2": Race("prose", ("SentencePiece BPE",), "llama2"),
    "t5": Race("prose", ("SentencePiece Unigram", "SentencePiece Unigram, sparse pruning"), "t5"),
}


def label(trainer: str) -> str:
    return _LABELS.get(trainer, trainer)


def train_arguments(race: Race, mode: str, data: Path, output: Path) -> tuple[object, ...]:
    options = ("--preset", race.preset, "--vocab-size", race.size, *_MODES[mode])
    return ("train", "--corpus", data / f"{race.corpus}.txt", *options, "-o", output)


def run(name: str, data: Path, scratch: Path) -> Iterator[tuple[str, ...]]:
    race = RACES[name]
    corpus = data / f"{race.corpus}.txt"
    peer = (sys.executable, "-m", "benchmarks.peers")
    ours = {
        mode: (*ISOTOK, *train_arguments(race, mode, data, scratch / mode)) for mode in race.modes
    }
    theirs = {each: (*peer, each, corpus, race.size, scratch / each) for each in race.peers}
    results = in_turn(ours | theirs, 5, race.limit)
    _check_results(race, scratch)
    fastest = min(results[each].seconds for each in theirs)
    for trainer, result in results.items():
        lead = _lead(result.seconds, fastest) if trainer in ours else ""
        seconds = (
            f"{result.seconds:.2f} s" if result.seconds < race.limit else f"over {race.limit} s"
        )
        yield label(trainer), seconds, megabytes(result.peak_bytes), lead


def _lead(ours: float, theirs: float) -> str:
    return f"{theirs / ours:.1f}x as fast" if ours < theirs else f"{ours - theirs:.2f} s behind"


def _check_results(race: Race, scratch: Path) -> None:
    def model(name: str) -> Any:
        path = scratch / name
        return json.loads((path / "tokenizer.json" if path.is_dir() else path).read_bytes())[
            "model"
        ]

    if "isotok, compat" not in race.modes:
        return
    compat, expected = model("isotok, compat"), model("tokenizers")
    if (compat["vocab"], compat["merges"]) != (expected["vocab"], expected["merges"]):
        sys.exit("compat: huggingface differs from tokenizers.")
    # gigabpe leaves unseen bytes out of its alphabet, and so has room for more merges.
    if compat["merges"] != model("gigabpe")["merges"][: len(compat["merges"])]:
        sys.exit("compat: huggingface differs from gigabpe.")
    if model("isotok") != model("isotok, embedded Ray"):
        sys.exit("Threads and Ray differ.")


def main(names: list[str], data: Path) -> None:
    header = ("Trainer", "Time", "Peak memory", "Against the fastest other trainer")
    for name in names:
        print(f"### {RACES[name].title}\n")
        with tempfile.TemporaryDirectory() as scratch:
            print_table(header, run(name, data, Path(scratch)))


if __name__ == "__main__":
    if len(sys.argv) < 2 or not RACES.keys() >= set(sys.argv[2:]):
        sys.exit(f"{__doc__}\nRaces: {', '.join(RACES)}")
    main(sys.argv[2:] or list(RACES), Path(sys.argv[1]))

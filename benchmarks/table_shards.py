"""Exact BPE over table shards.

    python -m benchmarks.table_shards DATA [threads] [nodes] [bare] [ray] [large]

The first four train on DATA/web.txt, beside the latest release on threads. `threads` uses one
table. `nodes` uses two table shards on two worker nodes of one core, with the driver on a third
node, all on this machine. `bare` is the same with nodes that lack isotok, so that it is sent to
them. `ray` uses four table shards on an embedded Ray.
`large` learns a table of more than 4 GB, and needs 13 GB of memory and 15 GB of disk.
"""

import json
import subprocess
import sys
import time
from collections import Counter
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.arguments import run_parts
from benchmarks.measure import ISOTOK, measure, megabytes, print_table, warm
from tests.cluster.nodes import Cluster
from tests.helpers import ray_guard
from tests.reference.bpe import Bpe
from tests.release import builds

_LONG_WORDS, _CHARACTERS, _AT_ONCE = 44_000, 25_000, 1000
_MERGES = 300
_OBJECT_STORE = 2_000_000_000  # About what Ray gives a node with 8 GB of memory.


def on_ray(data: Path, folder: Path) -> None:
    runs = {
        "One table, on threads": [],
        "Four table shards, on an embedded Ray": ["--set=run={executor: ray, learn_shards: 4}"],
    }
    _race(data, folder, runs)


def on_threads(data: Path, folder: Path) -> None:
    _race(data, folder, {"One table, on threads": []})


def on_nodes(data: Path, folder: Path, installed: bool = True) -> None:
    ray_guard.keep_on_loopback()
    cluster = Cluster(_OBJECT_STORE)
    if installed:
        cluster.python = Path(sys.executable)
    with cluster.started():
        keys = f"--set=run={{address: '{cluster.with_two_workers().address}', learn_shards: 2}}"
        _race(data, folder, {"Two table shards, on two worker nodes of one core": [keys]})


def _race(data: Path, folder: Path, options: dict[str, list[str]]) -> None:
    """Train with the latest release on threads, and then once with each list of options."""
    train = ["train", "--corpus", warm(data / "web.txt"), "--preset=gpt2", "--vocab-size=65536"]
    release = [builds.interpreter(builds.LATEST), "-m", "isotok"]
    runs = {"The latest release, on threads": [*release, *train]}
    runs |= {name: [*ISOTOK, *train, *own] for name, own in options.items()}
    rows, tokenizers, times = [], set(), []
    for name, command in runs.items():
        seconds, private = _time_and_private_peak([*command, "--quiet", "-o", folder / name])
        record = json.loads((folder / name / "run.json").read_text())
        tokenizers.add((folder / name / "tokenizer.json").read_bytes())
        times.append(seconds)
        stages = ", ".join(f"{k} {v:.1f}" for k, v in record["seconds"].items() if v >= 0.2)
        taken = f"{seconds:.1f} s ({seconds / times[0]:.2f} of the release's)"
        rows.append([name, taken, megabytes(private), record.get("rounds", ""), stages])
    print_table(
        ["Run", "Time", "Driver's private memory", "Rounds of merges", "Seconds by stage"], rows
    )
    if len(tokenizers) > 1:
        sys.exit("The runs gave different tokenizers.")


def _time_and_private_peak(command: list[object]) -> tuple[float, int]:
    """Resident memory would include the pages of Ray's object store that the driver has read."""
    start, peak = time.perf_counter(), 0
    process = subprocess.Popen([str(word) for word in command])
    while process.poll() is None:
        with suppress(OSError, IndexError):
            status = Path(f"/proc/{process.pid}/status").read_text()
            peak = max(peak, 1024 * int(status.split("RssAnon:")[1].split()[0]))
        time.sleep(0.02)
    if process.returncode:
        sys.exit(f"Failed: {command}")
    return time.perf_counter() - start, peak


def large(data: Path, folder: Path) -> None:
    """Each long word is filler with short words in it, and the naive trainer gets only those.

    That is the same problem as long as no pair with filler is merged. The filler has letters of
    its own, and its pairs are checked to be rarer than the last merge.
    """
    random = np.random.default_rng(0)
    short = sorted({bytes(random.integers(97, 105, 8, np.uint8)) for _ in range(400)})
    counts = Counter(dict.fromkeys(short, 10**7))  # Equal, so that the long words break the ties.
    spelled = np.frombuffer(b"".join(short), np.uint8).reshape(-1, 8)
    # Filler is 64 characters from U+20000 on, which differ only in the last of their four bytes.
    words = np.tile(np.frombuffer("\U00020000".encode(), np.uint8), (_AT_ONCE, _CHARACTERS))
    words[:, 3::4] += random.integers(64, size=(_AT_ONCE, _CHARACTERS), dtype=np.uint8)
    filler = words[:, 3::4].astype(np.uint16)
    commonest = np.bincount((filler[:, :-1] << 8 | filler[:, 1:]).ravel()).max()
    # Batches differ only in the 20 pairs of each word that are drawn anew.
    assert commonest * (_LONG_WORDS // _AT_ONCE) + 20 * _LONG_WORDS < 10**7
    words[:, -4:] = ord("\n")
    with (folder / "long.txt").open("wb") as file:
        for _ in range(_LONG_WORDS // _AT_ONCE):
            inside = random.integers(len(short), size=_AT_ONCE)
            words[:, 50_000:50_008] = spelled[inside]
            words[:, 3:64:4] = random.integers(0x80, 0xC0, (_AT_ONCE, 16), np.uint8)
            counts.update(short[n] for n in inside)
            file.write(words.data)
    (folder / "short.txt").write_bytes(b"\n".join(short * 10))
    config = {
        "corpus": [{"path": "long.txt"}, {"path": "short.txt", "weight": 10**6}],
        "pre_tokenizer": {"type": "WhitespaceSplit"},
        "decoder": None,
        "special_tokens": [],
        "roles": {"unk": None},
        "vocab_size": 64 + 8 + _MERGES,
        "min_frequency": 10**7,
        "run": {"memory": "13GB"},
        "output": "out",
    }
    (folder / "config.yaml").write_text(json.dumps(config))
    run = measure([*ISOTOK, "train", folder / "config.yaml"])
    record = json.loads((folder / "out/run.json").read_text())
    model = json.loads((folder / "out/tokenizer.json").read_text())["model"]
    found = [tuple(pair) for pair in model["merges"]]
    assert record["distinct_words"] == _LONG_WORDS + len(short)
    assert len(found) > _MERGES - 8
    assert found == Bpe().train(counts, 8 + len(found)).merges
    assert found != Bpe().train(dict.fromkeys(short, 10**7), 8 + len(found)).merges
    size = megabytes(_LONG_WORDS * 4 * (_CHARACTERS - 1))
    row = [size, record["learn_shards"], len(found), f"{run.seconds:.0f} s"]
    header = ["Distinct words", "Shards", "Merges, all as the naive trainer's", "Time", "Peak"]
    print_table(header, [[*row, megabytes(run.peak_bytes)]])


PARTS = {
    "threads": on_threads,
    "nodes": on_nodes,
    "bare": partial(on_nodes, installed=False),
    "ray": on_ray,
    "large": large,
}

if __name__ == "__main__":
    run_parts(PARTS)

"""The shuffle at the width of a large cluster, and growth under an autoscaler.

python -m benchmarks.cluster DATA_DIR [shuffle|checkpoints|autoscaling]...

DATA_DIR holds web.txt and code.txt. Run it from a checkout: the cluster is that of the tests.
"""

import json
import re
import shutil
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import psutil

from benchmarks.measure import ISOTOK, measure, megabytes
from isotok import counting
from isotok.config import load, resolve
from isotok.dataset import DataConfig, select
from isotok.engine import Executor
from isotok.engine.executor import S
from isotok.engine.ray.embedded import embedded_ray
from isotok.engine.ray.tasks import RayExecutor
from isotok.engine.threads import ThreadExecutor
from isotok.progress import Progress

_MAPS, _WORKERS = 2000, 256
_CORPUS_BYTES = 4 * 2**30
_MOST_NODES = 8


class _Wide(RayExecutor):
    """Plans and starts tasks as for a large cluster. They queue for this machine's cores."""

    def __init__(self) -> None:
        super().__init__(_WORKERS, None, True, None)
        self.tasks: Counter[str] = Counter()

    @property
    def task_memory(self) -> int:
        return 2**30

    def batches(self, items: Iterable[S], total: int | None, largest: int = 0) -> Iterator[list[S]]:
        for item in items:
            self.tasks["map"] += 1
            yield [item]

    def produce(self, task: Callable[[Any], Any], items: Iterable[Any]) -> Iterator[Any]:
        for output in super().produce(task, items):
            self.tasks["between" if output.result is None else "reduce"] += 1
            yield output


class _Peak(threading.Thread):
    """This process's resident memory, without the pages that it shares with the object store."""

    peak = 0

    def run(self) -> None:
        while True:
            memory = psutil.Process().memory_info()
            self.peak = max(self.peak, memory.rss - memory.shared)
            time.sleep(0.05)


def _count(path: Path, executor: Executor, **run: object) -> counting.Counts:
    config = load(corpus=path, preset="gpt2", vocab_size=1000, run=run)
    data, pipeline = DataConfig.of(config), resolve(config).pipeline()
    return counting.count(select(data, data.plan(Progress()), pipeline, executor, Progress()))


def shuffle(data: Path, scratch: Path, **run: object) -> str:
    path, watcher = data / "web.txt", _Peak(daemon=True)
    watcher.start()
    with embedded_ray(2, None, None):
        executor, start = _Wide(), time.monotonic()
        counts = _count(path, executor, shard_size=-(-path.stat().st_size // _MAPS), **run)
        seconds, peak, size = time.monotonic() - start, watcher.peak, counts.size
        del counts
    command = [sys.executable, "-m", "benchmarks.cluster", data, "on_threads"]
    assert repr(size) in measure(command).output, "threads found other words"
    maps, between, reducers = (executor.tasks[kind] for kind in ("map", "between", "reduce"))
    return (
        f"{maps:,} map tasks, {between:,} between, {reducers:,} reducers, {size.words:,} words. "
        f"Driver: {megabytes(peak)}, {seconds:.0f} s"
    )


def checkpoints(data: Path, scratch: Path) -> str:
    return shuffle(data, scratch, work_dir=scratch)


def on_threads(data: Path, scratch: Path) -> str:
    return repr(_count(data / "web.txt", ThreadExecutor(2)).size)


def autoscaling(data: Path, scratch: Path) -> str:
    """Ray's own autoscaler and test provider, which starts each node on this machine.

    Not through `AutoscalingCluster`, which would stop every Ray here and start one unguarded.
    """
    from tests.cluster.nodes import Cluster
    from tests.helpers import ray_guard

    ray_guard.keep_on_loopback()
    code = (data / "code.txt").resolve()
    (corpus := scratch / "corpus").mkdir()
    for copy in range(copies := _CORPUS_BYTES // code.stat().st_size):
        shutil.copyfile(code, corpus / f"{copy}.txt")  # Links to one file would count once.
    cluster = Cluster()
    try:
        (config := scratch / "autoscaler.json").write_text(json.dumps(_scaling(cluster.address)))
        cluster.environment |= {"RAY_FAKE_CLUSTER": "1", "RAY_enable_autoscaler_v2": "0"}
        cluster.environment["AUTOSCALER_UPDATE_INTERVAL_S"] = "2"
        cluster.start_head(autoscaler=f"--autoscaling-config={config}")
        options = ["--preset=gpt2", "--vocab-size=1000", f"--set=run.address={cluster.address}"]
        run = measure([*ISOTOK, "train", "--corpus", corpus, "-o", scratch / "out", *options])
        log = (cluster.folder / "session_latest/logs/monitor.log").read_text()
    finally:
        cluster.stop()
    steps = re.findall(r"Queue (\d+) new nodes for launch", log)
    return (
        f"{megabytes(copies * code.stat().st_size)}, from no worker, with up to {_MOST_NODES} "
        f"nodes of one core: steps of {' + '.join(steps)} nodes, {run.seconds:.0f} s"
    )


def _scaling(address: str) -> dict[str, object]:
    # With `TPU: 0`, a node asks no metadata address about accelerators.
    worker = {"CPU": 1, "TPU": 0, "object_store_memory": 200_000_000}
    provider = {"type": "fake_multinode", "gcs_address": address, "launch_multiple": True}
    switches = "use_node_id_as_ip disable_node_updaters disable_launch_config_check"
    commands = "initialization setup head_setup worker_setup head_start_ray worker_start_ray"
    return {
        "cluster_name": "benchmark",
        "provider": provider | dict.fromkeys(switches.split(), True),
        "max_workers": _MOST_NODES,
        "idle_timeout_minutes": 5,
        "head_node_type": "ray.head.default",
        "available_node_types": {
            "ray.head.default": {"resources": {"CPU": 0}, "node_config": {}, "max_workers": 0},
            "worker": {"resources": worker, "node_config": {}, "max_workers": _MOST_NODES},
        },
        "auth": {},
        "file_mounts": {},
        "cluster_synced_files": [],
        **{f"{name}_commands": [] for name in commands.split()},
    }


PARTS = {part.__name__: part for part in (shuffle, checkpoints, autoscaling, on_threads)}


def main(data: str, *parts: str) -> None:
    if not parts:  # Each has a driver of its own, whose memory is measured.
        for name in ("shuffle", "checkpoints", "autoscaling"):
            print(measure([sys.executable, "-m", "benchmarks.cluster", data, name]).output, end="")
    for name in parts:
        with tempfile.TemporaryDirectory() as scratch:
            print(f"{name}: {PARTS[name](Path(data), Path(scratch))}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])

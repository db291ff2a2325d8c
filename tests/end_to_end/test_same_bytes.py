"""The promise: however a corpus is stored and run, each config gives its golden hashes."""

import gzip
import json
import os
import platform
import random
import subprocess
import sys
from itertools import cycle, product

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import isotok
from isotok.config.presets import PRESET_NAMES
from isotok.text import scanners
from isotok.text.patterns.automaton import Automaton
from tests.helpers import corpora, golden

each_config = pytest.mark.parametrize("name", golden.CONFIGS)


def jsonl(folder, rows):
    return {"path": corpora.write_jsonl(folder / "corpus.jsonl", rows)}


def shuffled(folder, rows):
    return jsonl(folder, random.Random(1).sample(rows, len(rows)))


def scattered(folder, rows):
    dice = random.Random(2)
    for part in range(23):
        corpora.write_jsonl(folder / f"{part % 3}/{dice.random()} é.jsonl", rows[part::23])
    return {"path": folder}


def gzipped(folder, rows):
    path = jsonl(folder, rows)["path"]
    path.with_suffix(".jsonl.gz").write_bytes(gzip.compress(path.read_bytes(), 1))
    return {"path": folder / "*.gz"}


def parquet(folder, rows):
    pq.write_table(pa.Table.from_pylist(rows), folder / "corpus.parquet", row_group_size=17)
    return {"path": folder}


def in_memory(folder, rows):
    return {"data": pa.Table.from_pylist(rows[::-1])}


# How the corpus is stored, and the `run` section.
ON_THREADS = {
    "1 worker, 64 MB shards": (jsonl, {"workers": 1, "shard_size": "64MB"}),
    "5 workers, 4 KB shards": (jsonl, {"workers": 5, "shard_size": "4KB"}),
    "shuffled, 2 workers": (shuffled, {"workers": 2, "shard_size": "50KB"}),
    "many files": (scattered, {"shard_size": "20KB"}),
    "gzip": (gzipped, {}),
    "parquet": (parquet, {"shard_size": "16KB"}),
    "in memory": (in_memory, {"shard_size": "30KB"}),
}
ON_RAY = {
    "1 worker": (parquet, {"workers": 1}),
    "2 workers": (scattered, {"workers": 2, "shard_size": "20KB"}),
    "5 workers, 4 KB shards": (shuffled, {"workers": 5, "shard_size": "4KB"}),
}
IN_A_NEW_PROCESS = {
    "ASCII locale": {"PYTHONHASHSEED": "1", "LC_ALL": "C", "PYTHONUTF8": "0", "TZ": "Asia/Tokyo"},
    "portable scanners": {"PYTHONHASHSEED": "2", "ISOTOK_PORTABLE": "1"},
}


def recorded():
    return json.loads(golden.RECORDED.read_text())


def check(name, folder, store, run):
    (folder / "data").mkdir()
    golden.train(name, folder / "out", store(folder / "data", golden.RECORDS), run)
    assert golden.hashes_in(folder / "out") == recorded()[name]
    return json.loads((folder / "out/run.json").read_text("utf-8"))


@each_config
def test_golden_hashes(name, tmp_path):
    check(name, tmp_path, jsonl, {})


@pytest.mark.parametrize(
    ("name", "owner"),
    [("gpt2", scanners.Scanned), ("pattern", Automaton)],
)
def test_golden_hashes_come_from_the_vector_scanner(name, owner, monkeypatch, tmp_path):
    if platform.machine() in ("aarch64", "arm64"):
        expected = "neon"
    else:
        has_avx2 = pa.runtime_info().detected_simd_level in ("avx2", "avx512")
        expected = "avx2" if has_avx2 else "portable"
    used, scanner_of = set(), owner.scanner.fget

    def noted(self):
        used.add(scanner_of(self).instruction_set)
        return scanner_of(self)

    monkeypatch.setattr(owner, "scanner", property(noted))
    check(name, tmp_path, jsonl, {})
    assert used == {expected}


@pytest.mark.parametrize("variant", ON_THREADS)
@each_config
def test_on_threads(name, variant, tmp_path):
    check(name, tmp_path, *ON_THREADS[variant])


@pytest.mark.cluster
@pytest.mark.usefixtures("shared_ray")
@pytest.mark.parametrize(
    ("name", "variant"),
    # Ray tasks are slow to start, so the configs take the variants in turn.
    list(dict.fromkeys([*zip(golden.CONFIGS, cycle(ON_RAY)), *product(["gpt2"], ON_RAY)])),
)
def test_on_ray(name, variant, tmp_path):
    store, run = ON_RAY[variant]
    assert check(name, tmp_path, store, run | {"executor": "ray"})["executor"] == "ray"


@pytest.mark.parametrize("variant", IN_A_NEW_PROCESS)
def test_in_a_new_process(variant, tmp_path):
    command = [sys.executable, "-m", "tests.helpers.golden", tmp_path / "hashes.json"]
    environment = os.environ | IN_A_NEW_PROCESS[variant]
    subprocess.run(command, env=environment, cwd=golden.RECORDED.parents[2], check=True)
    assert json.loads((tmp_path / "hashes.json").read_text()) == recorded()


@pytest.mark.parametrize("preset", PRESET_NAMES)
def test_a_file_cut_into_shards_is_still_one_document(preset, tmp_path):
    text = "".join(corpora.documents(150))
    (tmp_path / "one.txt").write_bytes(text.encode())
    keys = {"preset": preset, "vocab_size": 900, "added_tokens": ["a b", "。\n"]}
    keys["decoder"] = golden.english_base(preset).document["decoder"]  # As llama2 adds spaces.
    isotok.train(keys, corpus=iter([text]), output=tmp_path / "whole", run={"executor": "local"})
    run = {"executor": "local", "shard_size": "4KB"}
    isotok.train(keys, corpus=tmp_path / "one.txt", output=tmp_path / "cut", run=run)
    assert golden.hashes_in(tmp_path / "cut") == golden.hashes_in(tmp_path / "whole")

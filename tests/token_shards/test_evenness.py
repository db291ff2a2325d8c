"""No shard has under half the mean tokens of its source or group, and input is read once."""

import gzip
import random
import resource
from collections import defaultdict
from itertools import chain

import numpy as np
import pytest

import isotok
from isotok.corpus import reading
from isotok.token_shards import spool
from isotok.token_shards.evening import even_runs
from isotok.token_shards.formats import NAMES, llmc, megatron
from tests.helpers import corpora
from tests.helpers.command_line import call
from tests.helpers.trained import folder_of, trained
from tests.token_shards.folders import documents_in, manifest_of, result_in, with_end

TEXTS = corpora.documents(200, seed=2)


def assert_even(manifest):
    folders = defaultdict(list)
    for shard in manifest["shards"]:
        folders[shard["prefix"].rpartition("/")[0]].append(shard["tokens"])
    assert all(min(sizes) >= sum(sizes) / len(sizes) / 2 for sizes in folders.values())


def test_runs_cover_any_sizes_evenly():
    rng = random.Random(0)
    for _ in range(500):
        sizes = [int(rng.paretovariate(1) * 9) - 9 for _ in range(rng.randrange(1, 40))]
        least = rng.choice([0, 20])
        runs = [sizes[run] for run in even_runs(sizes, least, 0.5)]
        assert list(chain(*runs)) == sizes
        assert len(runs) == 1 or min(map(sum, runs)) >= max(least, sum(sizes) / len(runs) / 2)
    assert len(even_runs([10, 6, 10, 14], 0, 0.5)) == 4


def test_short_tails_of_files_cost_no_copy_of_ids(tmp_path):
    for number in range(3):
        path = corpora.write_jsonl(tmp_path / f"data/{number}.jsonl", TEXTS[:100])
    options = ["--format=llmc", f"--input-per-shard={path.stat().st_size // 2 - 900}B"]
    command = ["tokenize", folder_of("gpt2", tmp_path), "--data", tmp_path / "data", *options]
    log = call(*command, "-o", out := tmp_path / "out").err
    assert "Joining" not in log
    assert len(manifest_of(out)["shards"]) == 6
    assert_even(manifest_of(out))


@pytest.mark.parametrize("format", NAMES)
def test_bytes_that_give_few_tokens_are_joined_to_their_neighbours(format, tmp_path):
    padded = [{"text": text, "html": "x" * 9000} for text in TEXTS[:8]]
    corpora.write_jsonl(tmp_path / "data/a.jsonl", padded)
    corpora.write_jsonl(tmp_path / "data/b.jsonl", TEXTS[8:150])
    last = corpora.write_jsonl(tmp_path / "data/c.jsonl.gz", TEXTS[150:])
    last.write_bytes(gzip.compress(last.read_bytes()))
    out, options = tmp_path / "out", {"format": format, "input_per_shard": "20kB"}
    manifest = isotok.tokenize(trained("gpt2"), tmp_path / "data", out, **options)
    assert_even(manifest)
    assert manifest["shards"][0]["documents"] > 8
    assert len(manifest["shards"]) > 2
    assert list(map(sorted, documents_in(out))) == list(
        map(sorted, with_end(trained("gpt2"), TEXTS))
    )


@pytest.mark.parametrize("shuffle", [None, 1])
def test_many_groups_take_one_pass_and_few_open_files(shuffle, tmp_path, monkeypatch):
    rows = [{"text": text, "lang": f"l{n % 80 * (n % 2)}"} for n, text in enumerate(TEXTS)]
    source = {"path": corpora.write_jsonl(tmp_path / "a.jsonl", rows), "group_by": "lang"}
    read, real = [], reading.RangeReader
    monkeypatch.setattr(reading, "RangeReader", lambda *a: read.append(a[1]) or real(*a))
    monkeypatch.setattr("os.fsync", lambda descriptor: None)

    def run(out, workers):
        options = {"input_per_shard": "12kB", "shuffle": shuffle, "run": {"workers": workers}}
        config = {"corpus": [source], "balance": {"temperature": 3}}
        return isotok.tokenize(
            trained("gpt2"), None, out, format="megatron", config=config, **options
        )

    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (100, limits[1]))
    try:
        manifest = run(out := tmp_path / "out", 4)
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
    assert sum(span.stop - span.start for span in read) == source["path"].stat().st_size
    assert_even(manifest)
    assert len(manifest["sources"]) == 41 < len(manifest["shards"]) < 50
    for group in ("l0", "l7"):
        wanted = with_end(trained("gpt2"), [row["text"] for row in rows if row["lang"] == group])
        assert sorted(documents_in(out, group=group)) == sorted(wanted)
    monkeypatch.setattr(spool, "_MOST_HELD", 3000)
    run(tmp_path / "again", 1)
    assert result_in(tmp_path / "again") == result_in(out)


def llmc_batches(paths, processes, rows, length):
    """Every process's batches, by the rules of llm.c's C loader, which aborts where this fails."""
    step = processes * rows * length
    for path in paths:
        magic, version, count = np.fromfile(path, "<i4", 3).tolist()
        assert (magic, version, path.stat().st_size) == (20240520, 1, 1024 + 2 * count)
        assert step + 1 <= count < 2**30 - 512
        ids = np.fromfile(path, "<u2", offset=1024)
        for start in range(0, (count - 1) // step * step, rows * length):
            yield ids[start : start + rows * length + 1]


def test_llmc_takes_every_shard_by_the_glob_that_is_printed(tmp_path):
    rows = [{"text": text, "lang": "ab"[n % 2]} for n, text in enumerate(TEXTS)]
    size = corpora.write_jsonl(tmp_path / "a.jsonl", rows).stat().st_size
    corpora.write_jsonl(tmp_path / "b.jsonl", TEXTS[::-1])
    (config := tmp_path / "mix.yaml").write_text(
        "corpus: [{path: a.jsonl, group_by: lang, weight: {a: 2}}, b.jsonl]"
    )
    options = ["--format=llmc", f"--input-per-shard={size // 3 - 100}", "-o", tmp_path / "out"]
    log = call("tokenize", folder_of("gpt2", tmp_path), "--config", config, *options).err
    assert "it will ignore the weights" in log
    assert f"-i '{tmp_path}/out/train/*/*.bin'" in log
    paths, shards = (
        sorted(tmp_path.glob("out/train/*/*.bin")),
        manifest_of(tmp_path / "out")["shards"],
    )
    assert len(paths) == len(shards) > 4
    assert f"B x T under {min(shard['tokens'] for shard in shards):,}," in log
    assert {len(batch) for batch in llmc_batches(paths, 2, 4, 512)} == {4 * 512 + 1}


def test_the_limits_of_the_trainers_are_refused(tmp_path, monkeypatch):
    path = corpora.write_jsonl(tmp_path / "a.jsonl", TEXTS)
    monkeypatch.setattr(llmc, "_MOST_TOKENS", 1000)
    with pytest.raises(isotok.InputError, match=r"too long for llm\.c"):
        isotok.tokenize(trained("gpt2"), path, tmp_path / "out", format="llmc")
    monkeypatch.setattr(megatron, "FORMAT", megatron.FORMAT._replace(most_shards=3))
    with pytest.raises(isotok.ConfigError, match=r"at most 3\. Raise --input-per-shard"):
        isotok.tokenize(
            trained("gpt2"), path, tmp_path / "out", format="megatron", input_per_shard="9kB"
        )

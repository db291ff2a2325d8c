"""The word table equals a dictionary's, however the work is divided and wherever it spills."""

import re
import subprocess
import sys
from collections import Counter
from contextlib import closing
from dataclasses import replace
from itertools import repeat
from pathlib import Path

import pyarrow.parquet as pq
import pytest

import isotok
from isotok.common.word_table import WordTable
from isotok.engine.ray.tasks import RayExecutor
from isotok.engine.threads import ThreadExecutor
from isotok.models.learners import LEARNERS
from isotok.output_folder.rescue import rescue_folder
from isotok.word_table.planning import group_tables
from tests.counting.runs import SPLIT, counted, in_order, rows, rows_of, write_words
from tests.helpers.command_line import call


@pytest.fixture(scope="module")
def words(tmp_path_factory):
    folder = tmp_path_factory.mktemp("words")
    return folder, write_words(folder, words=5000)


@pytest.mark.parametrize("workers", [1, 2, 5])
@pytest.mark.parametrize("shard_size", ["16KB", "auto"])
def test_any_workers_and_shards(words, workers, shard_size):
    folder, expected = words
    assert rows(folder, {"workers": workers, "shard_size": shard_size}) == in_order(expected)


@pytest.mark.parametrize("saved", [False, True])
def test_hundreds_of_reducers_give_the_same_table(words, tmp_path, monkeypatch, saved):
    folder, expected = words
    monkeypatch.setattr("isotok.engine.shuffle._SMALLEST_PARTITION", 1000)
    run = {"shard_size": "40KB"} | ({"work_dir": tmp_path} if saved else {})
    with closing(ThreadExecutor(2)) as executor:
        monkeypatch.setattr(ThreadExecutor, "workers", 130)
        with counted([folder, folder], run, executor=executor, deduplicate=True) as (counts, _):
            tables = [table for block in counts.sums for table in block.load().tables.values()]
    assert len(counts.sums) >= 512
    assert in_order(expected) == rows_of(WordTable.merge([table.canonical() for table in tables]))


@pytest.mark.parametrize("memory", ["1MB", "1GB"])
def test_a_thousand_groups_are_each_weighed(memory):
    records = [{"text": f"all {n % 7} own{n} own{n}", "n": f"g{n % 1000}"} for n in range(3000)]
    weights = {f"g{n}": n % 3 for n in range(1000)}
    expected = Counter()
    for record in records:
        expected.update(record["text"].encode().split() * weights[record["n"]])
    source = {"data": records, "group_by": "n", "weight": weights}
    assert rows([source], {"memory": memory}) == in_order(expected)


def test_rare_words_are_dropped_after_the_sum(words):
    folder, expected = words
    kept = {word: count for word, count in expected.items() if count >= 3}
    assert rows(folder, {"shard_size": "16KB"}, min_word_count=3) == in_order(kept)


@pytest.mark.parametrize("memory", ["2MB", "1GB"])
def test_the_counts_file_is_the_same_in_any_budget(words, tmp_path, memory):
    folder, expected = words
    split = ("--preset=words", "--set=pre_tokenizer={type: WhitespaceSplit}")
    call("count", "--corpus", folder, *split, f"--set=run.memory={memory}", "-o", tmp_path / "c")
    written = pq.read_table(tmp_path / "c").to_pydict()
    assert list(zip(written["word"], written["count"], strict=True)) == in_order(expected)


def test_only_a_small_budget_needs_the_disk(words, tmp_path, monkeypatch):
    folder, expected = words
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "absent"))
    assert rows(folder, {"memory": "1GB"}) == in_order(expected)
    assert isotok.train(SPLIT, corpus=folder).vocab
    with pytest.raises(isotok.IsotokError, match=r"Cannot spill to .*absent.* TMPDIR"):
        rows(folder, {"memory": "1MB"})
    (tmp_path / "absent").mkdir()
    assert rows(folder, {"memory": "1MB"}) == in_order(expected)


@pytest.mark.parametrize(("memory", "stays"), [("1GB", True), ("20MB", False)])
def test_the_sums_go_to_disk_only_if_learning_needs_their_memory(words, memory, stays):
    with counted(words[0], {"memory": memory}) as (counts, _):
        counts.evict()
        assert all((block.load() is block.load()) == stays for block in counts.sums)


_PEAK = """
import re, sys, pathlib
from tests.counting.runs import counted
with counted(sys.argv[1], {"memory": sys.argv[2], "workers": 1}):
    print(re.search(r"VmHWM:\\s+(\\d+)", pathlib.Path("/proc/self/status").read_text())[1])
"""


def test_a_small_budget_lowers_the_peak_memory(tmp_path):
    (tmp_path / "a.txt").write_text(" ".join(map(str, range(2_000_000))))

    def peak_kilobytes(memory):
        command = [sys.executable, "-c", _PEAK, tmp_path, memory]
        return int(subprocess.check_output(command, cwd=Path(__file__).parents[2]))

    assert peak_kilobytes("40MB") < peak_kilobytes("4GB") - 50_000


@pytest.mark.cluster
def test_ray_does_not_keep_the_text_of_a_generator(shared_ray):
    def stored():
        rows = Path("/proc/self/status").read_text()
        return int(re.search(r"RssShmem:\s+(\d+)", rows)[1]) * 1024

    def documents():
        for _ in range(3):
            yield from repeat("word " * 20_000, 4000)
            in_store.append(stored())

    in_store = [stored()]
    executor = RayExecutor(1, None, True, None)
    assert rows(documents(), executor=executor) == [(b"word", 240_000_000)]
    # Ray frees objects a moment late, so the first 400 MB set a level. The next 800 MB reuse it.
    assert in_store[3] - in_store[1] < 200_000_000


@pytest.mark.cluster
def test_ray_tasks_spill_resume_and_fail_as_threads_do(words, shared_ray, tmp_path):
    folder, expected = words
    executor = RayExecutor(2, 3_000_000, True, None)
    for run in ({}, {"work_dir": tmp_path / "work"}):
        assert rows(folder, run, executor=executor) == in_order(expected)
    assert rows(iter(["a b", "b"]), executor=executor) == [(b"b", 2), (b"a", 1)]
    (tmp_path / "bad.txt").write_bytes(b"ab\nc\xffd\n")
    with pytest.raises(isotok.InputError, match="line 2"):
        rows(tmp_path / "bad.txt", executor=executor)


@pytest.mark.parametrize("saved_in", ["output", "work_dir"])
def test_a_table_too_large_to_learn_from_names_the_sample_that_fits(words, tmp_path, saved_in):
    run = {"executor": "local", "memory": "2MB"}
    run |= {"work_dir": tmp_path / "work"} if saved_in == "work_dir" else {}
    keys = SPLIT | {"model": "bpe", "corpus": words[0], "output": tmp_path / "out"}
    with pytest.raises(isotok.ConfigError) as refusal:
        isotok.train(keys, run=run)
    most = int(re.search(r"max_distinct_words: (\d+)", str(refusal.value))[1])
    with pytest.raises(isotok.ConfigError, match=f"max_distinct_words: {most},"):
        isotok.train(keys, run=run, max_distinct_words=2 * most)

    saved = re.search(r"saved (?:as|in) (\S+)[:,] ", str(refusal.value))[1]
    assert saved.startswith(str(run.get("work_dir", rescue_folder())))
    again = keys | ({"corpus": saved} if saved_in == "output" else {})
    unbounded = isotok.train(keys, run={"executor": "local"}, max_distinct_words=most)
    assert isotok.train(again, run=run, max_distinct_words=most).vocab == unbounded.vocab


@pytest.mark.parametrize("model", ["bpe", "unigram"])
def test_a_table_past_a_models_limit_is_refused_the_same_way(tmp_path, monkeypatch, model):
    monkeypatch.setitem(LEARNERS, model, replace(LEARNERS[model], max_symbols=10))
    keys = SPLIT | {"model": model, "output": tmp_path / "out"}
    with pytest.raises(isotok.ConfigError, match=r"4 GiB .* max_distinct_words: \d\. .* saved as"):
        isotok.train(keys, corpus=iter(["one two two three three three"]))


def test_parity_in_more_groups_than_fit_is_refused_and_more_memory_mends_it(tmp_path):
    records = [{"text": f"word{n} " * 20, "n": n} for n in range(100)]
    keys = {"corpus": {"data": records, "group_by": "n"}, "parity": {}, "output": tmp_path}
    with pytest.raises(isotok.ConfigError, match=r"100 groups needs about 3\.0 MB.*run\.memory"):
        isotok.train(
            keys, preset="gpt2", vocab_size=300, run={"executor": "local", "memory": "6MB"}
        )
    run = {"executor": "local", "memory": "10MB"}
    assert len(isotok.train(keys, preset="gpt2", vocab_size=300, run=run).vocab) == 300


def test_groups_have_tables_of_their_own():
    records = [{"text": "a b a", "lang": "x"}, {"text": "b", "lang": "y"}]
    with counted([{"data": records, "group_by": "lang"}]) as (counts, dataset):
        by_group = group_tables(counts, dataset).tables
    tables = {name: table.to_dict() for name, table in by_group.items()}
    assert tables == {"x": Counter([b"a", b"b", b"a"]), "y": {b"b": 1}}


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ("", [], "empty"),
        (" \n ", ["--preset=words"], "leaves no word"),
        ("a b", ["--set=min_word_count=2"], "No word is left"),
        (f"ab\t{2**63}\n" * 2, ["--set=corpus.format=counts"], "too large"),
        (f"ab\t{2**63}\nabc\t{2**63}\n", ["--set=corpus.format=counts"], "too large"),
    ],
)
def test_what_cannot_be_learned_from_is_refused(tmp_path, text, options, cause):
    (tmp_path / "a.txt").write_text(text)
    options = [f"--set=corpus={tmp_path / 'a.txt'}", "--set=run.executor=local", *options]
    outcome = call("train", "--vocab-size=300", "-o", tmp_path / "out", *options, expect=2)
    assert cause in outcome.err
    assert all(path.name.startswith("saved-counts") for path in tmp_path.glob("out/*"))


@pytest.mark.parametrize("destination", [".", "a.txt/counts.parquet"])
def test_a_counts_file_that_cannot_be_written_is_refused_before_counting(tmp_path, destination):
    (tmp_path / "a.txt").write_text("a")
    outcome = call("count", "--corpus", tmp_path / "a.txt", "-o", tmp_path / destination, expect=2)
    assert "Counting" not in outcome.err

import json
import random
from collections import Counter
from functools import partial

import numpy as np
import pytest

import isotok
from isotok.dataset.dedup import documents as by_document
from isotok.dataset.dedup import entries
from isotok.engine.threads import ThreadExecutor
from tests.corpus.files import as_parquet, save
from tests.dataset.mixing import as_config, count, random_documents
from tests.helpers import corpora
from tests.helpers.command_line import call, spawn
from tests.reference import mixture as reference

pytestmark = pytest.mark.filterwarnings("ignore::isotok.IsotokWarning")


def check(sources, given, run=None, **keys):
    selected, held_out = reference.select(sources, **keys)
    counted = count(given, run=run or {}, **keys)
    assert counted.words == reference.word_counts(selected)
    assert sorted(counted.held_out) == sorted(held_out)
    kept = Counter(group for source in selected for group, _ in source["documents"])
    for row in counted.record["groups"]:
        kept[row["group"]] -= row["documents"]
    assert not any(kept.values())
    return counted


@pytest.mark.parametrize("seed", range(20))
def test_random_selections_equal_the_reference(tmp_path, seed):
    dice = random.Random(seed)
    sources = [
        {"documents": random_documents(dice, 150, ("en", "de", "")), "weight": {"de": 100 + n}}
        | dice.choice([{}, {"sample": 0.6}])
        | dice.choice([{}, {"max_bytes": dice.choice([90, 300, 10**6])}])
        for n in range(dice.randint(1, 3))
    ]
    keys = {"deduplicate": dice.random() < 0.6, "holdout": dice.choice([0.2, 0.01, None])}
    run = {"workers": dice.choice([1, 2, 5]), "shard_size": dice.choice([200, 2000, "auto"])}
    given = as_config(sources, dice.choice([None, tmp_path]), seed)
    check(sources, given, run, **{key: value for key, value in keys.items() if value})


def test_hashes_that_do_not_fit_in_memory_are_compared_range_by_range(tmp_path, monkeypatch):
    monkeypatch.setattr(ThreadExecutor, "task_memory", 400_000)
    stretches, judge = [], by_document._examine
    monkeypatch.setattr(
        by_document, "_examine", lambda *given: stretches.append(1) or judge(*given)
    )
    monkeypatch.setattr(entries, "map_partitions", lambda executor: 1)
    sources = [{"documents": [("", f"w{n % 5000}") for n in range(9000)], "max_bytes": 23_500}]
    run = {"workers": 2, "shard_size": 30_000}
    counted = check(sources, as_config(sources, tmp_path), run, deduplicate=True)
    assert counted.record["inputs"][0]["duplicates"] == 4000
    assert len(stretches) > 5


def test_documents_that_share_half_a_hash_are_not_copies(monkeypatch):
    keys_of = by_document.keys_of
    monkeypatch.setattr(by_document, "keys_of", lambda texts: keys_of(texts) * np.uint64([1, 0]))
    assert count({"data": list("abcabcab")}, deduplicate=True).words == {"a": 1, "b": 1, "c": 1}


def test_the_first_source_and_then_the_first_group_keeps_a_copy():
    first = {"documents": [("z", "a"), ("y", "a")], "weight": {"y": 2, "z": 3}}
    second = {"documents": [("x", "a"), ("x", "b"), ("x", "b")], "weight": 5}
    counted = count(as_config([first, second]), deduplicate=True)
    assert counted.words == {"a": 2, "b": 5}
    assert [source["duplicates"] for source in counted.record["inputs"]] == [1, 2]


def test_max_bytes_is_exact():
    documents = [f"{n:05}" for n in range(200)]
    for cap, kept in [(5, 1), (499, 99), (500, 100), (1000, 200)]:
        assert len(count({"data": documents, "max_bytes": cap}).words) == kept


def test_a_row_of_counts_is_its_document_that_many_times(tmp_path):
    table = Counter(random_documents(random.Random(0), 300))
    path = save(tmp_path, "a.tsv", "".join(f"{text}\t{n}\n" for (_, text), n in table.items()))
    sources = [{"documents": list(table.elements()), "max_bytes": 500}]
    for deduplicate in (False, True):
        check(
            sources, {"path": path, "format": "counts", "max_bytes": 500}, deduplicate=deduplicate
        )


def test_samples_are_nested_and_independent_of_the_holdout():
    documents = [f"w{n}" for n in range(4000)]
    tenth, half = (set(count({"data": documents, "sample": s}).words) for s in (0.1, 0.5))
    held_out = {text for _, text in count({"data": documents}, holdout=0.5).held_out}
    assert tenth < half
    assert [len(tenth), len(half), len(held_out), len(half & held_out)] == pytest.approx(
        [400, 2000, 2000, 1000], rel=0.1
    )


def test_choices_are_kept_in_the_work_directory(tmp_path, monkeypatch):
    sources = [{"documents": random_documents(random.Random(1), 300), "max_bytes": 400}]
    given, run = as_config(sources, tmp_path), {"work_dir": tmp_path / "work", "shard_size": 2000}
    check(sources, given, run, deduplicate=True)
    with monkeypatch.context() as patch:
        patch.setattr(isotok.corpus.reading, "open_input_file", None)
        check(sources, given, run, deduplicate=True)
    (saved,) = (tmp_path / "work/choices-v1").iterdir()
    saved.write_bytes(saved.read_bytes()[:-1] + b"?")
    check(sources, given, run, deduplicate=True)
    check([sources[0] | {"max_bytes": 200}], [given[0] | {"max_bytes": 200}], run, deduplicate=True)


def mixed_run(folder, seed, command=call, **run):
    """The files from one mixture that uses every option. Odd seeds store it as Parquet."""
    given = []
    options = [{"balance": {"temperature": 3}, "sample": 0.8}, {"share": 0.3, "max_bytes": "10kB"}]
    for number, source in enumerate(options):
        rows = corpora.records(80, number) + corpora.records(20, 0)
        random.Random(seed).shuffle(rows)
        for part in range(seed + 1):
            path, own = folder / f"{seed}/{number}/{part}.jsonl", rows[part :: seed + 1]
            save(folder, path, as_parquet(own)) if seed % 2 else corpora.write_jsonl(path, own)
        given.append(source | {"path": path.parent, "group_by": "lang"})
    keys = {"deduplicate": True, "holdout": 0.1, "balance": {"max_repeats": 2}, "run": run}
    config = json.dumps({"corpus": given, "vocab_size": 600, "output": "out", **keys}, default=str)
    command("train", save(folder, "config.yaml", config))
    return [(folder / "out" / name).read_bytes() for name in ("tokenizer.json", "manifest.json")]


def test_the_same_bytes_whatever_the_order_format_workers_and_shards(tmp_path):
    first = mixed_run(tmp_path, 0, workers=1)
    in_new_process = partial(spawn, env={"PYTHONHASHSEED": "7"})
    assert mixed_run(tmp_path, 1, in_new_process, workers=2, shard_size="4kB") == first
    assert mixed_run(tmp_path, 2, workers=5, shard_size="16kB", work_dir=tmp_path / "w") == first


@pytest.mark.cluster
@pytest.mark.usefixtures("shared_ray")
def test_the_same_bytes_on_ray(tmp_path):
    on_threads = mixed_run(tmp_path, 0, executor="local")
    assert mixed_run(tmp_path, 1, executor="ray", shard_size="4kB") == on_threads
    sources = [{"documents": random_documents(random.Random(2), 300), "max_bytes": 400}]
    run = {"executor": "ray", "shard_size": 300}
    check(sources, as_config(sources), run, deduplicate=True, holdout=0.1)

"""`run.learn_shards` and resumed merging change no byte."""

import random
from contextlib import contextmanager
from itertools import cycle
from types import SimpleNamespace

import pytest

import isotok
from isotok import _core, models, training
from isotok.config import load
from isotok.config.run import Run
from isotok.counting import Counts
from isotok.counting.word_blocks import TableSize
from isotok.models.bpe.starts import ByEncoding
from isotok.progress import Progress
from isotok.training import resuming
from isotok.word_table import choose_sharding
from tests.cluster.nodes import family, having, kill
from tests.end_to_end.test_same_bytes import check, jsonl, recorded
from tests.helpers import corpora, golden
from tests.helpers.held_run import HeldRun

COUNTS = (1, 2, 3, 7)
SOME = ["parity-ratios", "extend-superwords", "huggingface", "bert"]


@pytest.mark.parametrize(("name", "count"), list(zip(golden.CONFIGS, cycle(COUNTS))))
def test_on_threads(name, count, tmp_path):
    check(name, tmp_path, jsonl, {"learn_shards": count})


@pytest.mark.cluster
@pytest.mark.usefixtures("shared_ray")
@pytest.mark.parametrize(("name", "count"), list(zip(SOME, COUNTS, strict=True)))
def test_on_ray(name, count, tmp_path):
    record = check(name, tmp_path, jsonl, {"executor": "ray", "learn_shards": count})
    assert (record["executor"], record["learn_shards"]) == ("ray", count)


@pytest.mark.cluster
def test_an_embedded_ray_loses_the_words_twice(tmp_path):
    corpus = corpora.write_jsonl(tmp_path / "corpus.jsonl", golden.RECORDS)
    run = {"executor": "ray", "workers": 2, "learn_shards": 3}
    with HeldRun("superwords", tmp_path / "out", corpus, run) as held:
        held.until_held()
        for go_on in (held.until_held, held.finish):
            (actor,) = having("ray::_Actor", family(held.pid))
            kill([actor])
            held.go_on()
            assert "being rebuilt" in go_on()
    assert golden.hashes_in(tmp_path / "out") == recorded()["superwords"]


@pytest.mark.parametrize("wanted", ["auto", 1])
def test_a_table_too_large_for_one_shard_gets_more(wanted, tmp_path, monkeypatch):
    for module in ("sharding", "table_shards"):
        monkeypatch.setattr(f"isotok.word_table.{module}.MOST_SYMBOLS", 20_000)
    record = check("gpt2", tmp_path, jsonl, {"learn_shards": wanted})
    assert record["learn_shards"] > 1
    assert 0 < record["rounds"] < 900


def test_auto_keeps_a_table_that_fits_in_one_piece(tmp_path):
    assert "rounds" not in check("gpt2", tmp_path, jsonl, {})


@pytest.mark.parametrize(
    ("shares", "count"),
    [([1.1, 1.1], 1), ([0.6] * 5, 2), ([0.3] * 9, 4), ([0.1, 0.8, 0.4], 3), ([0.2, 0.2], 2)],
)
def test_auto_takes_as_few_shards_as_fit_on_the_nodes(shares, count):
    """Each node has a share of the memory that the table needs. The last have too little."""
    size, options = TableSize(10**7, 10**8), models.Options("bpe", (1000,))
    needed = models.memory_needed(options, size.words, size.word_bytes)
    nodes = SimpleNamespace(are_here=False, memories=lambda: [int(s * needed) for s in shares])
    dataset = SimpleNamespace(config=SimpleNamespace(run=Run()), executor=None)
    sharding = choose_sharding(size, options, dataset, nodes)
    assert (sharding.count, sharding.memory >= needed) == (count, sum(shares) > 1)


def test_shards_of_characters_need_less_memory_than_their_bytes_would(tmp_path):
    dice = random.Random(0)
    words = ["".join(dice.choices("𠀀𠀁𠀂𠀃", k=250)) for _ in range(1000)]
    keys = {"pre_tokenizer": {"type": "Metaspace"}, "vocab_size": 50}
    run = {"executor": "local", "memory": "10MB"}
    with pytest.raises(isotok.ConfigError, match="max_distinct_words"):
        isotok.train(keys | {"output": tmp_path}, corpus=iter(words), run=run)
    found = isotok.train(keys, corpus=iter(words), run=run | {"learn_shards": 2})
    assert found.vocab == isotok.train(keys, corpus=iter(words), run={"executor": "local"}).vocab


@pytest.mark.parametrize("wrong", [0, 1.5, "many", True])
def test_what_is_no_number_of_shards(wrong):
    with pytest.raises(isotok.ConfigError, match="learn_shards"):
        load(corpus="x.txt", vocab_size=300, run={"learn_shards": wrong})


@pytest.fixture(scope="module")
def killed(tmp_path_factory):
    """The corpus, and the merges that a run had saved when it was killed."""
    folder = tmp_path_factory.mktemp("killed")
    corpus = corpora.write_jsonl(folder / "corpus.jsonl", golden.RECORDS)
    run = {"work_dir": str(folder / "work"), "learn_shards": 3}
    with HeldRun("superwords", folder / "out", corpus, run) as held:
        held.until_held()
    (saved,) = (folder / "work/merges").iterdir()
    return corpus, saved


def train_again(killed, folder, monkeypatch, change=lambda data: data, name="superwords", **run):
    """Gives the notes."""
    corpus, saved = killed
    (folder / "work/merges").mkdir(parents=True)
    (folder / "work/merges" / saved.name).write_bytes(change(saved.read_bytes()))
    notes = []
    monkeypatch.setattr(Progress, "note", lambda _, message: notes.append(message))
    golden.train(name, folder / "out", {"path": corpus}, run | {"work_dir": folder / "work"})
    assert golden.hashes_in(folder / "out") == recorded()[name]
    return " ".join(notes)


@pytest.mark.parametrize("count", ["auto", *COUNTS])
def test_a_killed_run_resumes_with_any_number_of_shards(count, killed, tmp_path, monkeypatch):
    run = {"learn_shards": count, "memory": "900MB", "workers": 1}
    assert "Resuming after" in train_again(killed, tmp_path, monkeypatch, **run)
    assert not list((tmp_path / "work/merges").iterdir())


def of_a_later_version(data):
    return data.replace(b"merges %d" % resuming.FORMAT_VERSION, b"merges 99", 1)


@pytest.mark.parametrize(
    "change",
    [
        lambda _: b"",
        lambda data: data[:-9],
        lambda data: data.replace(b",3", b",4"),
        of_a_later_version,
    ],
)
def test_saved_merges_that_cannot_be_trusted_are_ignored(change, killed, tmp_path, monkeypatch):
    assert "Resuming" not in train_again(killed, tmp_path, monkeypatch, change)


def test_saved_merges_serve_no_other_config(killed, tmp_path, monkeypatch):
    keys = {"superwords": {"after": 400}}
    monkeypatch.setitem(golden.CONFIGS, "superwords", keys)
    golden.train("superwords", tmp_path / "fresh", {"path": killed[0]})
    expected = {"superwords": golden.hashes_in(tmp_path / "fresh")}
    monkeypatch.setitem(globals(), "recorded", lambda: expected)
    assert "Resuming" not in train_again(killed, tmp_path, monkeypatch)


def test_a_run_goes_on_if_its_merges_cannot_be_saved(tmp_path, monkeypatch):
    monkeypatch.setattr(resuming, "_SECONDS_BETWEEN", 0)
    (tmp_path / "work").mkdir()
    (tmp_path / "work/merges").touch()
    with pytest.warns(UserWarning, match="goes on unsaved"):
        check("gpt2", tmp_path, jsonl, {"work_dir": tmp_path / "work"})


@pytest.mark.parametrize("count", ["auto", 2])
def test_a_stage_is_on_show_during_every_pass_over_the_words(count, monkeypatch):
    shown, passes = [], {}

    class Watching(Progress):
        @contextmanager
        def stage(self, name, total=None, unit=""):
            shown.append(name)
            yield lambda amount: None
            shown.pop()

    def watch(owner, name):
        original = getattr(owner, name)

        def watched(*arguments, **keys):
            passes[name] = passes.get(name, True) and bool(shown)
            return original(*arguments, **keys)

        monkeypatch.setattr(owner, name, watched)

    names = ("count_units", "group_by_count", "evict", "add")
    watch(_core, "count_units")
    watch(_core, "group_by_count")
    watch(Counts, "evict")
    watch(ByEncoding, "add")
    corpus = [{"data": golden.RECORDS[:40], "group_by": "lang"}]
    keys = {"vocab_size": 400, "superwords": {"after": 300}, "parity": {"after": 99}}
    run = {"executor": "local", "learn_shards": count}
    training.run_training(load(keys, corpus=corpus, run=run), Watching())
    assert passes == dict.fromkeys(names, True)

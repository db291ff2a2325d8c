"""Faults in mid-merge, with the words on the nodes."""

import pytest

from tests.cluster.nodes import family, having, kill
from tests.end_to_end.test_same_bytes import recorded
from tests.helpers import corpora, golden
from tests.helpers.held_run import HeldRun

pytestmark = pytest.mark.cluster


def holders(cluster):
    """The processes that hold words, by node."""
    found = {name: having("ray::_Actor", family(node.pid)) for name, node in cluster.nodes.items()}
    return {name: processes for name, processes in found.items() if processes}


@pytest.fixture
def corpus(tmp_path):
    return corpora.write_jsonl(tmp_path / "corpus.jsonl", golden.RECORDS)


def test_a_node_dies_with_its_words_and_its_counts(cluster, corpus, tmp_path):
    run = {"executor": "ray", "address": cluster.address, "learn_shards": 7}
    with HeldRun("superwords", tmp_path / "out", corpus, run) as held:
        held.until_held()
        found = holders(cluster)
        assert sorted(map(len, found.values())) == [1, 1]
        assert "head" not in found
        cluster.remove(min(found))
        assert "being rebuilt" in held.finish()
    assert golden.hashes_in(tmp_path / "out") == recorded()["superwords"]


@pytest.mark.parametrize(
    ("name", "count"), [("bert", "auto"), ("huggingface", 2), ("extend-parity", 3)]
)
def test_words_are_lost_and_then_the_driver_is_killed(name, count, cluster, corpus, tmp_path):
    run = {"executor": "ray", "address": cluster.address, "learn_shards": count}
    run["work_dir"] = str(tmp_path / "work")
    with HeldRun(name, tmp_path / "out", corpus, run) as held:
        held.until_held()
        node, processes = min(holders(cluster).items())
        if count == "auto":  # The only table shard must move to another node.
            cluster.remove(node, gently=True)
        else:
            kill(processes)
        held.go_on()
        assert "being rebuilt" in held.until_held()
    with HeldRun(name, tmp_path / "out", corpus, run) as held:
        assert "Resuming after" in held.finish()
    assert golden.hashes_in(tmp_path / "out") == recorded()[name]

"""What a cluster is asked for, and how tasks follow its nodes. The list of nodes is made up."""

from dataclasses import dataclass

import pytest

from isotok.engine.ray import tasks

pytestmark = pytest.mark.cluster

GIB = 2**30


@dataclass
class Item:
    size: int


@pytest.fixture
def nodes(shared_ray, monkeypatch):
    listed = [{"Resources": {"CPU": 1, "memory": 8 * GIB}}]
    monkeypatch.setattr(tasks, "live_nodes", lambda: listed)
    monkeypatch.setattr(tasks, "_SURVEY_SECONDS", 0)
    return listed


@pytest.mark.parametrize(("gibibytes", "cores"), [(0.5, 1), (12, 12)])
def test_a_task_waits_for_each_core_that_the_corpus_needs(nodes, monkeypatch, gibibytes, cores):
    def nothing(batch):
        yield from ()

    executor, unfinished = tasks.RayExecutor(None, None, False, None), []
    wait = executor._wait
    monkeypatch.setattr(executor, "_wait", lambda open: unfinished.append(len(open)) or wait(open))
    items = [Item(GIB // 8)] * int(8 * gibibytes)
    list(executor.deal(nothing, items, int(gibibytes * GIB), lambda size: None))
    assert max(unfinished) == cores


def test_later_tasks_are_sized_by_the_nodes_that_have_come(nodes):
    def given(_):
        from isotok.engine.executor import TASK_MEMORY

        return TASK_MEMORY.get()

    executor = tasks.RayExecutor(None, None, False, None)
    (before,) = executor.map(given, [0])
    nodes.append({"Resources": {"CPU": 4, "memory": 4 * GIB}})
    (after,) = executor.map(given, [0])
    assert executor.workers == 5
    assert GIB / 2 < after < GIB < 4 * GIB < before < 8 * GIB

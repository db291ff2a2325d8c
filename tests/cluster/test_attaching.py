"""`run.address`: a driver on one of the cluster's machines."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from isotok.engine.ray import shipping
from tests.cluster.conftest import result_in
from tests.cluster.nodes import wait_until
from tests.helpers.command_line import spawn

pytestmark = pytest.mark.cluster


def train(cluster, project, *options, **more):
    address = f"--set=run.address={cluster.address}"
    return spawn("train", project.config, address, *options, cwd=project.config.parent, **more).err


def test_it_uses_all_nodes_and_one_that_joins_later(cluster, project, s3, tmp_path):
    first, released = set(cluster.nodes), threading.Event()

    def hold_up_the_first_nodes(request):
        if request.reads(project.corpus) and request.sender in first:
            released.wait(120)

    def readers():
        return {request.sender for request in s3.reads(project.corpus)}

    s3.on_request = hold_up_the_first_nodes
    with ThreadPoolExecutor() as pool:
        run = pool.submit(train, cluster, project)
        try:
            wait_until(lambda: len(readers()) == 2 or run.done(), "both nodes to read")
            late = cluster.add_node()
            wait_until(lambda: late in readers() or run.done(), "the new node to read")
        finally:
            released.set()
        run.result()
    assert readers() == set(cluster.nodes) - {"head"}
    assert result_in(tmp_path / "out") == project.expected
    cluster.remove(late, gently=True)


@pytest.mark.parametrize(
    ("key", "cause"), [("corpus", "cannot see"), ("run.work_dir", "does not share")]
)
def test_a_path_that_only_the_driver_has_is_refused(cluster, project, s3, key, cause):
    path = "/proc/self/cwd/data"  # Another folder in each process.
    assert cause in train(cluster, project, f"--set={key}={path}", expect=2)
    assert not s3.reads(project.corpus)


def test_a_wrong_token_is_named(cluster, project):
    assert "Set RAY_AUTH_TOKEN" in train(cluster, project, env={"RAY_AUTH_TOKEN": "no"}, expect=1)


def test_a_node_with_another_build_is_refused(cluster, project, s3, tmp_path):
    (shipping.copy_package(tmp_path / "other") / "extra.py").touch()
    other = cluster.add_node(PYTHONPATH=str(tmp_path / "other"))
    try:
        assert "has a different build of isotok" in train(cluster, project, expect=1)
    finally:
        cluster.remove(other, gently=True)
    assert not s3.reads(project.corpus)

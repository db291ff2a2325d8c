"""The docstring examples that need a cluster. They find it through RAY_ADDRESS."""

import pytest

from tests.helpers import examples

pytestmark = [pytest.mark.cluster, pytest.mark.filterwarnings("ignore::isotok.IsotokWarning")]

NAMES = [n for n in examples.PUBLIC if examples.needs_cluster(n) and examples.has_example(n)]


@pytest.mark.parametrize("name", NAMES)
def test_the_example_works(name, cluster, tmp_path, monkeypatch):
    monkeypatch.setenv("RAY_ADDRESS", cluster.url)
    monkeypatch.chdir(tmp_path)
    examples.run(name)

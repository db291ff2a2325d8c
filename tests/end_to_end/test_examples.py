"""Runs the `>>>` example in the docstring of each public call.

An example runs in a new folder that holds the manual's sample `data/` (see test_docs.py). It starts
with the name `isotok`, and imports whatever else it needs. "..." in its output matches anything.
"""

import re

import pytest

import isotok
from tests.helpers import examples

pytestmark = pytest.mark.filterwarnings("ignore::isotok.IsotokWarning")

LOCAL = [name for name in examples.PUBLIC if not examples.needs_cluster(name)]
"""tests/cluster/test_examples.py runs the rest."""


@pytest.mark.parametrize("name", [*filter(examples.has_example, LOCAL)])
def test_the_example_works(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    examples.run(name)


def test_every_public_name_has_a_docstring_and_every_call_an_example():
    # A dataclass or named tuple with no docstring is given its signature as one.
    docs = {name: found.__doc__ or "" for name, found in examples.PUBLIC.items()}
    assert [name for name, doc in docs.items() if not doc or re.match(r"\w+\(", doc)] == []
    calls = [name for name, found in examples.PUBLIC.items() if callable(found)]
    assert [name for name in calls if not examples.has_example(name)] == []


def test_a_wrong_example_fails(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(isotok.train, "__doc__", ">>> 1 + 1\n3")
    with pytest.raises(AssertionError, match=r"Expected:\n +3\nGot:\n +2"):
        examples.run("isotok:train")

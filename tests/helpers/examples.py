"""The public names, and the examples in their docstrings."""

import doctest
from functools import cache
from pathlib import Path
from pkgutil import resolve_name
from tempfile import TemporaryDirectory

import isotok
from tests.helpers import corpora
from tests.release import surface


def _public():
    """Each public object, by the first of its names."""
    names = {}
    for name in surface.public_names():
        if not name.endswith(("__", "ConfigLike")):
            names.setdefault(resolve_name(name), name)
    return {name: found for found, name in names.items()}


PUBLIC = _public()


def needs_cluster(name):
    return name.startswith(("isotok:Job", "isotok:submit", "isotok:list_jobs", "isotok.jobs:"))


def has_example(name):
    return ">>>" in (PUBLIC[name].__doc__ or "")


@cache
def _sample_data():
    with TemporaryDirectory() as folder:
        return {
            path.name: path.read_bytes() for path in corpora.write_sample_data(folder).iterdir()
        }


def run(name):
    """Write `data/` in the working directory, and run the docstring's examples there."""
    Path("data").mkdir()
    for file, content in _sample_data().items():
        Path("data", file).write_bytes(content)
    test = doctest.DocTestParser().get_doctest(
        PUBLIC[name].__doc__, {"isotok": isotok}, name, None, 0
    )
    runner = doctest.DocTestRunner(
        verbose=False, optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    )
    report = []
    outcome = runner.run(test, out=report.append)
    assert not outcome.failed, "".join(report)
    assert outcome.attempted == len(test.examples) > 0, "An example was skipped."

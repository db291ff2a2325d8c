"""The public surface may grow, but keeps all that a release had."""

import pytest

from tests.release import builds, surface

CHANGED_ON_PURPOSE = [
    'config.on_shortfall defaults to "warn"',
    "isotok.tokenize() defaults add_special_tokens to False",
]
"""What the release promised and the changelog withdraws, in the order of the record."""


@pytest.fixture(scope="module")
def current():
    return surface.describe()


def test_nothing_public_is_gone(current):
    # What was required may become optional.
    promised = [line for line in surface.recorded(builds.LATEST) if " requires " not in line]
    assert [line for line in promised if line not in current] == CHANGED_ON_PURPOSE


def test_nothing_released_requires_more_than_it_did(current):
    released = surface.recorded(builds.LATEST)
    added = [line for line in current if " requires " in line and line not in released]
    known = {*released, "config"}
    assert [line for line in added if line.split()[0].removesuffix("()") in known] == []


@pytest.mark.release
def test_the_record_is_what_the_release_says(run_release, tmp_path):
    said = run_release(builds.LATEST, tmp_path, "tests.release.surface")
    assert said.splitlines() == surface.recorded(builds.LATEST)

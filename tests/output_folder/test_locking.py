"""The folder's lock, on file systems with and without locks."""

import errno
import fcntl

import pytest

import isotok
from isotok.output_folder import locking
from tests.helpers.trained import trained


def fail_to_lock(monkeypatch, number):
    def flock(*arguments):
        raise OSError(number, "No locks here")

    monkeypatch.setattr(fcntl, "flock", flock)


@pytest.mark.parametrize("number", [524, 45, errno.ENOLCK, errno.EINVAL])
def test_a_result_is_published_however_flock_fails(tmp_path, monkeypatch, number):
    fail_to_lock(monkeypatch, number)
    trained("gpt2").save(tmp_path)
    assert {path.name for path in tmp_path.iterdir()} == trained("gpt2").files.keys()


@pytest.mark.parametrize("has_locks", [True, False])
def test_a_long_run_refuses_a_folder_that_is_in_use(tmp_path, monkeypatch, has_locks):
    monkeypatch.setattr(locking, "LEASE_SECONDS", 1.5)
    if not has_locks:
        fail_to_lock(monkeypatch, 524)
    with locking.exclusive(str(tmp_path), wait=False) as confirm:
        with pytest.raises(isotok.ConfigError, match="Another run is writing"):
            locking.exclusive(str(tmp_path), wait=False).__enter__()
        confirm()
    with locking.exclusive(str(tmp_path), wait=False):
        pass
    assert not list(tmp_path.iterdir())

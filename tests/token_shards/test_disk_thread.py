"""Files that another thread writes are whole, or else are not there and nothing follows them."""

import errno
import os
import random

import pytest

from isotok.token_shards.disk_thread import DiskThread

DATA = random.Random(0).randbytes(5_000_001)


def write(disk, path, data=DATA):
    with disk.create(str(path)) as append:
        for start in range(0, len(data), 700_001):
            append(data[start : start + 700_001])


def refuse_direct(descriptor, data):
    raise OSError(errno.EINVAL, "Invalid argument")


def write_half(descriptor, data, write=os.write):
    return write(descriptor, data[: len(data) // 2])


@pytest.mark.parametrize("system_call", [os.write, refuse_direct, write_half])
def test_files_hold_what_was_appended(system_call, tmp_path, monkeypatch):
    monkeypatch.setattr(os, "write", system_call)
    sizes = (0, 5, 2**21, len(DATA))
    with DiskThread() as disk:
        for size in sizes:
            write(disk, tmp_path / str(size), DATA[:size])
    found = {path.name: path.read_bytes() for path in tmp_path.iterdir()}
    assert found == {str(size): DATA[:size] for size in sizes}


def test_a_full_disk_is_named_and_no_later_call_is_made(tmp_path, monkeypatch):
    def fail(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(OSError, match=r"No space.*a\.bin"), DiskThread() as disk:
        write(disk, tmp_path / "a.bin")
        disk.later((tmp_path / "receipt").touch)
        write(disk, tmp_path / "b.bin")
    assert not list(tmp_path.iterdir())


def test_a_task_that_fails_keeps_only_its_finished_files(tmp_path):
    with pytest.raises(KeyError), DiskThread() as disk:
        write(disk, tmp_path / "whole")
        with disk.create(str(tmp_path / "half")) as append:
            append(DATA)
            raise KeyError
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"whole": DATA}

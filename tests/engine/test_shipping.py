import hashlib
import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from isotok import _core
from isotok.engine.ray import shipping
from isotok.errors import IsotokError
from isotok.jobs import job_entry

OURS = {"build": "aaa", "platform": "Python 3.11 on linux x86_64", "missing": ""}
ARM = "Python 3.11 on linux aarch64"


@pytest.mark.parametrize("theirs", [{}, {"build": ""}, {"platform": ARM}])
def test_a_node_that_has_this_build_or_can_be_sent_it_passes(theirs):
    assert shipping.incompatibility(OURS, OURS | theirs, "n1") is None


@pytest.mark.parametrize(
    ("theirs", "cause"),
    [
        ({"build": "bbb"}, "n1 has a different build"),
        ({"build": "", "platform": ARM}, f"n1 lacks isotok and runs {ARM}"),
        ({"build": "", "missing": "regex xxhash"}, "regex xxhash"),
    ],
)
def test_any_other_is_refused_by_name(theirs, cause):
    assert cause in shipping.incompatibility(OURS, OURS | theirs, "n1")


def test_a_staged_copy_is_the_same_build_until_a_file_changes(tmp_path):
    copy = shipping.copy_package(tmp_path)
    assert (
        shipping.hash_package(copy) == shipping.identity() == shipping.describe_machine()["build"]
    )
    assert list(copy.glob("_core*.so"))
    (copy / "words.py").write_text("")
    assert shipping.hash_package(copy) != shipping.identity()


def test_the_extension_knows_the_sources_it_was_compiled_from():
    root = Path(__file__).parents[2]
    names = sorted(path.relative_to(root).as_posix() for path in root.glob("core/**/*.[ch]pp"))
    lines = (f"{hashlib.sha256((root / name).read_bytes()).hexdigest()} {name}\n" for name in names)
    assert hashlib.sha256("".join(lines).encode()).hexdigest() == _core.SOURCE_HASH


def test_other_native_code_is_another_build(monkeypatch):
    ours = shipping.describe_machine()
    monkeypatch.setattr(_core, "SOURCE_HASH", "other")
    assert "different build" in shipping.incompatibility(ours, shipping.describe_machine(), "n1")


def test_a_task_refuses_a_driver_of_another_build():
    with pytest.raises(IsotokError, match="different build"):
        shipping.require("aaa")


def test_a_job_stops_at_once_on_a_head_with_another_build(tmp_path):
    shutil.copy(job_entry.__file__, tmp_path / job_entry.SCRIPT)
    shutil.copy(shipping.__file__, tmp_path / job_entry.SHIPPING)
    (tmp_path / "job.json").write_text(json.dumps({"id": "name", "client": OURS}))
    job = subprocess.run([sys.executable, tmp_path / "start.py"], capture_output=True, text=True)
    assert job.returncode == 1
    assert "has a different build of isotok" in job.stderr

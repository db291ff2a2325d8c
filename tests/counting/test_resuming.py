"""A work directory saves reading, and can never change a count."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from isotok import corpus
from isotok.errors import IsotokError
from tests.counting.runs import Notes, in_order, rows, write_words


@pytest.fixture
def read(monkeypatch):
    """The names of the files that have been read."""
    names, original = [], corpus.read

    def spy(shard, *rest):
        names.extend(piece.file.path.rpartition("/")[2] for piece in shard.ranges)
        return original(shard, *rest)

    monkeypatch.setattr(corpus, "read", spy)
    return names


@pytest.fixture
def saved(tmp_path):
    """A corpus that has been counted once: its folder, its counts, and the `run` options."""
    data, run = tmp_path / "data", {"work_dir": tmp_path / "work", "shard_size": "60KB"}
    counts = write_words(data, files=2)
    assert rows(data, run) == in_order(counts)
    return data, counts, run


def test_other_workers_sizes_and_models_read_nothing(saved, read):
    data, counts, run = saved
    assert rows(data, run | {"workers": 5}, vocab_size=900, model="bpe") == in_order(counts)
    assert not read


def test_a_source_is_found_again_in_another_place_of_the_list(saved, read, tmp_path):
    data, counts, run = saved
    more = write_words(tmp_path / "more", files=1, seed=1)
    sources = [tmp_path / "more", {"path": data, "weight": 2}, {"data": ["zz"]}, data]
    assert rows(sources, run) == in_order(more + counts + counts + counts | {b"zz": 1})
    assert read == ["1-0.txt"]


def test_only_a_changed_file_is_read_again(saved, read):
    data, counts, run = saved
    path = data / "0-1.txt"
    before = path.read_bytes()
    path.write_bytes(before.replace(b"a", b"z"))  # Its size stays.
    counts.subtract(before.split())
    counts.update(path.read_bytes().split())
    assert rows(data, run) == in_order(+counts)
    assert read == ["0-1.txt"]


def test_another_pipeline_is_counted_anew_even_from_copied_checkpoints(saved, read):
    data, _, run = saved
    other = {"normalizer": {"type": "Replace", "pattern": {"String": "a"}, "content": "z"}}
    expected = rows(data, **other)
    (first,) = run["work_dir"].glob("*/*")
    assert rows(data, run, **other) == expected
    (second,) = set(run["work_dir"].glob("*/*")) - {first}
    shutil.copytree(first, second, dirs_exist_ok=True)
    assert rows(data, run, **other) == expected
    assert len(read) == 3 * 2


@pytest.mark.parametrize("kind", ["*.record", "*.arrows"])
@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[:-1],
        lambda data: data[:300] + bytes([data[300] ^ 1]) + data[301:],
    ],
    ids=["emptied", "cut", "one bit"],
)
def test_a_damaged_checkpoint_is_counted_again_and_mended(saved, read, kind, damage):
    data, counts, run = saved
    path = min(run["work_dir"].rglob(kind))
    path.write_bytes(damage(path.read_bytes()))
    assert rows(data, run, notes := Notes()) == in_order(counts)
    assert any("damaged" in note for note in notes.said)
    assert rows(data, run) == in_order(counts)
    assert len(read) == 1


def test_removed_counts_are_counted_again(saved):
    data, counts, run = saved
    min(run["work_dir"].rglob("*.arrows")).unlink()
    assert rows(data, run) == in_order(counts)


def test_runs_that_divide_the_work_differently_share_one_folder(tmp_path):
    expected = in_order(write_words(tmp_path / "data", files=2, words=1500))

    def run(workers):
        options = {"work_dir": tmp_path / "work", "shard_size": "12KB", "workers": workers}
        return rows(tmp_path / "data", options)

    with ThreadPoolExecutor() as pool:
        assert list(pool.map(run, [1, 2, 3])) == [expected] * 3
    assert run(2) == expected


def test_a_work_dir_that_cannot_be_written_is_found_before_reading(tmp_path, read):
    write_words(tmp_path / "data", files=1)
    with pytest.raises(IsotokError, match="Cannot use the work directory"):
        rows(tmp_path / "data", {"work_dir": tmp_path / "data/0-0.txt/work"})
    assert not read

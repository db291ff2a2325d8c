"""What local folders and buckets must both do."""

import gzip
import os
import random

import pytest

from isotok import corpus, storage
from isotok.config.sources import Source
from isotok.errors import InputError
from tests.corpus.files import FORMATS, PIPELINE, as_jsonl, read, refusal
from tests.helpers import corpora

RECORDS = corpora.records(60)
TEXTS = sorted(record["text"] for record in RECORDS)


@pytest.fixture(
    params=["local", *(pytest.param(n, marks=pytest.mark.infrastructure) for n in ("s3", "gs"))]
)
def root(request, tmp_path):
    is_local = request.param == "local"
    return str(tmp_path) if is_local else request.getfixturevalue(request.param).bucket


def put(root, name, data):
    storage.write_bytes(path := storage.join(root, name), data)
    return path


def names_in(folder):
    return [file.path.removeprefix(f"{folder}/") for file in storage.list_files(folder)]


def test_writing_listing_moving_and_deleting(root):
    for name in ("b.gz", "a/x y+é%20.txt", "a/deep/z", "ab"):
        put(root, name, name.encode())
    assert names_in(root) == ["a/deep/z", "a/x y+é%20.txt", "ab", "b.gz"]
    assert [storage.read_bytes(f"{root}/{name}").decode() for name in names_in(root)] == names_in(
        root
    )
    assert storage.stat(f"{root}/a").is_folder and storage.stat(f"{root}/ab").size == 2
    assert storage.stat(f"{root}/none") is None and names_in(f"{root}/none") == []

    storage.move(f"{root}/ab", f"{root}/b.gz")
    for name in ("a", "none"):
        storage.delete(f"{root}/{name}")
    assert names_in(root) == ["b.gz"] and storage.read_bytes(f"{root}/b.gz") == b"ab"
    with pytest.raises(FileNotFoundError):
        storage.read_bytes(f"{root}/ab")


def test_a_write_that_fails_leaves_the_earlier_file(root):
    path = put(root, "a", b"old")
    with pytest.raises(KeyboardInterrupt), storage.open_output(path) as stream:
        stream.write(b"half")
        raise KeyboardInterrupt
    assert (names_in(root), storage.read_bytes(path)) == (["a"], b"old")
    with storage.open_output(path) as stream:
        stream.write(b"new")
    assert storage.read_bytes(path) == b"new"


def test_reading_anywhere_in_a_file(root):
    dice = random.Random(0)
    data = dice.randbytes(50_000)
    with storage.open_input(put(root, "a", data)) as stream:
        for _ in range(60):
            start = dice.choice([stream.tell(), dice.randrange(len(data) + 9)])
            size = dice.choice([0, 1, 3000, 9000])
            stream.seek(start)
            assert stream.read(size) == data[start : start + size]


def test_a_corpus_in_every_format(root):
    for name, write in FORMATS.items():
        put(root, f"data/{name}", write(RECORDS))
    put(root, "data/sub/a.jsonl.gz", gzip.compress(as_jsonl(RECORDS)))
    put(root, "data/_SUCCESS", b"")
    put(root, "data/.hidden/a.jsonl", b"not JSON")
    assert read(f"{root}/data/", 15_000).texts == sorted(TEXTS * (len(FORMATS) + 1))
    assert read(f"{root}/data/**/*.jsonl*").texts == sorted(TEXTS * 2)
    assert "has no file at" in refusal(f"{root}/data/*.txt")


@pytest.mark.parametrize("when", ["before", "during"])
@pytest.mark.parametrize("text", [b"b\n" * 600_000, b"b\n", b"\xff" * 1_200_000], ids=range(3))
def test_a_file_that_changes_is_detected(root, text, when):
    path = put(root, "a.txt", b"a\n" * 600_000)
    (shard,) = corpus.plan([Source(path=path, unit="line")]).shards(10**9)
    batches = corpus.read(shard, PIPELINE, corpus.ReadReport())
    if when == "during":
        next(batches)
    put(root, "a.txt", text)
    with pytest.raises(InputError, match=r"a\.txt changed while the run was reading it"):
        list(batches)


def test_a_file_that_is_removed_is_named(root):
    path = put(root, "a.txt", b"a")
    (shard,) = corpus.plan([Source(path=path)]).shards(10)
    storage.delete(path)
    with pytest.raises(InputError, match=r"a\.txt cannot be found"):
        list(corpus.read(shard, PIPELINE, corpus.ReadReport()))


def test_a_change_is_seen_though_size_and_time_are_kept(tmp_path):
    path = put(str(tmp_path), "a", b"old")
    before, status = storage.stat(path), os.stat(path)
    while os.stat(path).st_ctime_ns == status.st_ctime_ns:  # The kernel's clock moves in steps.
        (tmp_path / "a").write_bytes(b"new")
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert storage.stat(path) != before

import json
import os

import pytest

from isotok import corpus
from isotok.config.sources import Source
from isotok.corpus.document_filter import Filter
from isotok.corpus.shards import FileRange, Reading
from isotok.errors import InputError
from isotok.storage import File
from tests.corpus.files import read, refusal, save
from tests.helpers.command_line import call

KEPT = ["B.TXT", "__init__.py", "a.txt", "sub/c.txt", "sub/deep/d.md"]
CLUTTER = [".a.txt.crc", ".git/config", "_SUCCESS", "sub/_temporary/0/part", "sub/Thumbs.db"]


@pytest.fixture
def tree(tmp_path):
    """Each file holds its own name."""
    for name in KEPT + CLUTTER:
        save(tmp_path / "my [data]", name, name)
    return tmp_path / "my [data]"


@pytest.mark.parametrize(
    ("pattern", "names"),
    [
        ("", KEPT),
        ("*", KEPT),
        ("**", KEPT),
        ("*.txt", ["B.TXT", "a.txt"]),
        ("**/*.txt", ["B.TXT", "a.txt", "sub/c.txt"]),
        ("s?b/*/*", ["sub/deep/d.md"]),
        ("[a-c].txt", ["a.txt"]),
        (".*.crc", [".a.txt.crc"]),
        ("_SUCCESS", ["_SUCCESS"]),
    ],
)
def test_folders_and_globs(tree, pattern, names):
    assert read(f"{tree}/{pattern}").texts == names


def test_what_is_skipped_is_said_and_the_output_is_never_read(tree):
    for _ in range(2):
        said = call("train", "--corpus", tree, "--vocab-size", 260, "-o", tree / "out").err
    assert "Skipped as hidden" in said and "_SUCCESS" in said
    (source,) = json.loads((tree / "out/run.json").read_text())["inputs"]
    assert (source["file_count"], source["skipped_file_count"]) == (len(KEPT), 6)
    record = (tree / "out/run.json").read_text()
    assert not any(name in record for name in [*KEPT, "_SUCCESS"])


def test_the_corpus_folder_cannot_be_the_output(tree):
    with pytest.raises(InputError, match="is also the output or work folder"):
        corpus.plan([Source(path=tree)], exclude=[str(tree)])


def test_a_path_with_no_file(tree):
    for name in ("missing.txt", "*.parquet", "a.txt/b"):
        assert refusal(tree / name) == f"The corpus has no file at {tree / name}. Check the path."
    assert "which is skipped" in refusal(tree / "*.crc")
    assert "Use a local path, s3://, gs://" in refusal("nothing://datasets/name")


def test_links_are_followed_but_not_in_circles(tree, tmp_path):
    save(tmp_path, "elsewhere/e.txt", "linked")
    (tree / "link").symlink_to(tmp_path / "elsewhere")
    (tree / "sub/up").symlink_to(tree)
    assert read(tree).texts == sorted([*KEPT, "linked"])
    (tree / "broken.txt").symlink_to(tmp_path / "gone")
    assert refusal(tree).startswith(f"{tree / 'broken.txt'} cannot be found")


def test_a_pipe_is_refused_and_not_waited_for(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    assert "is not a regular file" in refusal(tmp_path)


def test_a_name_that_is_not_utf8(tmp_path):
    save(tmp_path / "data", os.fsdecode(b"caf\xe9.txt"), b"good\n\xff")
    config = save(tmp_path, "c.yaml", "{corpus: {path: data, on_error: skip}, vocab_size: 259}")
    assert "line 2" in call("train", config, "-o", tmp_path / "out").err
    call("count", config, "-o", tmp_path / "counts.parquet")
    assert "Skipped 1" in json.loads((tmp_path / "out/run.json").read_bytes())["warnings"][0]


def test_small_files_share_shards_and_a_large_one_is_split(tmp_path):
    for number in range(100):
        save(tmp_path, f"{number}.txt", "ten bytes\n")
    assert read(tmp_path, 250).shards == 4
    assert read(save(tmp_path, "large.txt", "ten bytes\n" * 100), 250, unit="line").shards == 4


def test_whatever_changes_the_documents_changes_the_identity():
    def identity(path="a.tsv", version="v1", stop=9, filter=None, **options):
        ranges = (FileRange(File(path, 9, version), 0, stop),)
        reading = Reading.of(Source(path="x", **options), False)
        return corpus.Shard(0, reading, 9, ranges, filter=filter).identity

    changes = [{}, {"path": "b.tsv"}, {"version": "v2"}, {"stop": 5}, {"field": "body"}]
    # Counts made with a stated option must not hide a refusal that its default gives.
    changes += [{"quoting": True}, {"encoding": "utf-8"}]
    changes += [{"filter": Filter(*marks)} for marks in [(), (b"\1",), (None, 7)]]
    changes += [{"filter": Filter(lines=b"\1")}]
    assert len({identity(**change) for change in changes}) == len(changes)
    assert identity() == identity()

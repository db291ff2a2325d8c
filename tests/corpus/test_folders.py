"""Which files of a folder are data. The real writers make the folders, and say what they hold."""

import gzip
import json
import os
import re

import datasets
import deltalake
import pyarrow as pa
import pytest

import isotok
from isotok.errors import InputError
from tests.corpus.files import CODECS, as_jsonl, as_parquet, read, refusal, save
from tests.helpers.command_line import call

ROWS = [{"text": f"row {number}", "lang": ("de", "e n")[number % 2]} for number in range(10)]
TEXTS = [row["text"] for row in ROWS]
HELD_OUT = [{"text": "held out", "lang": "de"}]


def fill(folder, files):
    for name, content in files.items():
        save(folder, name, content)
    return folder


def paths_named(message):
    return re.search(r"(?:dataset|the path): (.*?)\.(?: Give|$)", message)[1].split(", ")


@pytest.mark.parametrize("partition_by", [None, ["lang"]])
def test_a_delta_table_gives_its_live_rows(tmp_path, partition_by):
    deltalake.write_deltalake(tmp_path, pa.Table.from_pylist(ROWS), partition_by=partition_by)
    deltalake.write_deltalake(tmp_path, pa.Table.from_pylist(HELD_OUT), mode="append")
    (table := deltalake.DeltaTable(tmp_path)).delete("text = 'row 2'")
    live = sorted(table.to_pyarrow_table()["text"].to_pylist())
    assert "row 2" not in live
    assert read(tmp_path).texts == read(f"{tmp_path}/**/*.parquet").texts == live
    if partition_by:
        assert read(tmp_path / "lang=de").texts == ["held out", "row 0", "row 4", "row 6", "row 8"]
    table.create_checkpoint()
    assert read(tmp_path).texts == live
    (tmp_path / f"_delta_log/{0:020}.json").unlink()
    assert "log has been shortened" in refusal(tmp_path)


@pytest.mark.parametrize(
    ("name", "content", "kind"),
    [
        (".hoodie/hoodie.properties", "", "Hudi"),
        ("metadata/v1.metadata.json", "{}", "Iceberg"),
        ("_spark_metadata/0", "v1", "Spark"),
        (
            f"_delta_log/{0:020}.json",
            '{"add": {"path": "a", "deletionVector": {"x": 1}}}',
            "vector",
        ),
        (f"_delta_log/{0:020}.json", '{"add": {"path": "gone.parquet"}}', "lacks it"),
        (f"_delta_log/{0:020}.json", '{"add": ', "damaged"),
    ],
)
def test_a_table_whose_live_rows_are_not_known_is_refused(tmp_path, name, content, kind):
    fill(tmp_path / "table", {"a.parquet": as_parquet(ROWS), name: content})
    assert kind in refusal(tmp_path)


def test_a_saved_dataset_gives_only_the_shards_that_it_lists(tmp_path):
    datasets.Dataset.from_list(ROWS).save_to_disk(tmp_path, num_shards=3)
    datasets.Dataset.from_list(ROWS[:4]).save_to_disk(tmp_path)
    assert read(tmp_path).texts == list(datasets.load_from_disk(tmp_path)["text"]) == TEXTS[:4]


@pytest.mark.parametrize("names", [("train", "test"), ("fit", "exam")])
def test_a_saved_dataset_dict_is_refused_with_the_paths_of_its_splits(tmp_path, names):
    first, second = datasets.Dataset.from_list(ROWS), datasets.Dataset.from_list(HELD_OUT)
    datasets.DatasetDict(zip(names, (first, second), strict=True)).save_to_disk(tmp_path)
    assert [read(path).texts for path in paths_named(refusal(tmp_path))] == [TEXTS, ["held out"]]
    datasets.DatasetDict({names[0]: first}).save_to_disk(tmp_path)
    assert read(tmp_path).texts == TEXTS


@pytest.mark.parametrize(
    "names",
    [
        ("data/train-00000-of-00002", "data/train-00001-of-00002", "data/test-00000-of-00001"),
        ("train/0", "train/1", "validation/0"),
        ("de/train", "en/train", "en/dev"),
        ("c4-train.0", "c4-train.1", "c4-validation.0"),
    ],
)
def test_splits_are_told_by_their_names(tmp_path, names):
    for name, rows in zip(names, (ROWS[:5], ROWS[5:], HELD_OUT), strict=True):
        save(tmp_path, f"{name}.parquet", as_parquet(rows))
    save(tmp_path, "README.md", "# A dataset")
    assert [read(path).texts for path in paths_named(refusal(tmp_path))] == [TEXTS, ["held out"]]
    for command in (["check"], ["count", "-o", tmp_path / ".counts.parquet"]):
        assert "several splits" in call(*command, "--corpus", tmp_path, expect=2).err


def test_splits_are_found_among_other_records(tmp_path):
    fill(tmp_path, {f"{name}.jsonl": as_jsonl(ROWS) for name in ("train", "test", "a", "b", "c")})
    assert "several splits" in refusal(tmp_path)


def test_titles_are_not_splits(tmp_path):
    names = ["the train.txt", "a test.txt", "train_robbery.txt", "test_pilot.txt", "other.txt"]
    assert read(fill(tmp_path, {name: name for name in names})).texts == sorted(names)


def test_a_dataset_card_says_which_files_are_live(tmp_path):
    default = {"config_name": "default", "data_files": [{"split": "train", "path": "data/*"}]}
    sample = {"config_name": "sample", "data_dir": "sample"}
    folder = tmp_path / "clone"
    fill(folder, {"data/0.jsonl": as_jsonl(ROWS), "sample/0.jsonl": as_jsonl(ROWS[:2])})
    save(folder, "README.md", f"---\nconfigs: {json.dumps([default])}\n---\n# A dataset")
    theirs = datasets.load_dataset(str(folder), split="train", streaming=True, cache_dir=tmp_path)
    assert read(folder).texts == [row["text"] for row in theirs] == TEXTS
    save(folder, "README.md", f"---\nconfigs: {json.dumps([default, sample])}\n---\n")
    assert [read(path).texts for path in paths_named(refusal(folder))] == [TEXTS, TEXTS[:2]]


def test_the_cache_of_the_hub_is_refused_with_its_snapshot(tmp_path):
    fill(tmp_path, {"blobs/1a": as_parquet(ROWS), "refs/main": "2b", "snapshots/2b/README.md": "#"})
    for name in ("a.parquet", "equal.parquet"):
        (tmp_path / "snapshots/2b" / name).symlink_to("../../blobs/1a")
    (snapshot,) = paths_named(refusal(tmp_path))
    assert read(snapshot).texts == sorted(TEXTS * 2)


def test_a_file_with_several_names_counts_once(tmp_path):
    fill(tmp_path, {"2026-01/a.txt": "a", "2026-01/equal.txt": "a", "b.txt": "b"})
    (tmp_path / "latest").symlink_to("2026-01")
    (tmp_path / "alias").symlink_to("b.txt")
    os.link(tmp_path / "b.txt", tmp_path / "hard.txt")
    assert read(tmp_path).texts == ["a", "a", "b"]


def test_beside_records_only_data_is_read(tmp_path):
    beside = dict.fromkeys(["README.md", "SHA256SUMS", "LICENSE.txt", "a.jsonl.md5"], "x" * 9000)
    fill(tmp_path, beside | {"a.jsonl": as_jsonl(ROWS[:8]), "fetch.py": "pass", "b.txt": "row 8"})
    save(tmp_path, "part-00001.gz", gzip.compress(as_jsonl(ROWS[9:])))
    assert read(tmp_path).texts == TEXTS
    save(tmp_path, "book.md", "x" * 9000)
    assert "`**/*.jsonl`" in refusal(tmp_path)


def test_records_with_no_extension_leave_out_what_is_beside_them(tmp_path):
    fill(tmp_path, {"part-00000": as_jsonl(ROWS), "README.md": "Read me"})
    assert read(tmp_path).texts == read(tmp_path, format="jsonl").texts == TEXTS


def test_source_code_is_read_whole(tmp_path):
    files = {
        "README.md": "# A program",
        "train.py": "import this\n",
        "tests/test_it.py": "assert True\n" * 9,
        "package.json": '{\n  "name": "it"\n}',
        "package-lock.json": json.dumps({"packages": ["a"] * 9000}, indent=1),
        "tour.ipynb": '{"cells": []}',
        "sizes.csv": "a,b\n1,2\n",
    }
    (fill(tmp_path, files) / "link.py").symlink_to("train.py")
    assert read(tmp_path).texts == sorted(files.values())
    assert "7 files" in call("check", "--corpus", tmp_path).out


@pytest.mark.parametrize("name", ["a.json", "a.jsonl", "part-0"])
def test_a_script_does_not_turn_records_into_source_code(tmp_path, name):
    fill(tmp_path, {name: as_jsonl([{"content": "a"}] * 9), "clean.py": "pass"})
    assert "has no field 'text'" in refusal(tmp_path)
    assert read(tmp_path, field="content").texts == ["a"] * 9


def test_an_output_folder_cannot_hide_text(tmp_path):
    fill(tmp_path, {"a.txt": "one text", "books/b.txt": "another"})
    with pytest.raises(InputError, match=r"holds part of the corpus .*b\.txt"):
        isotok.train(corpus=tmp_path, vocab_size=258, output=tmp_path / "books")
    isotok.train(corpus=f"{tmp_path}/*.txt", vocab_size=258, output=tmp_path / "books")


def test_splits_are_told_in_any_letter_case(tmp_path):
    for name in ("Train.csv", "Test.csv"):
        save(tmp_path, name, "text\nsome words\n")
    assert "several splits" in refusal(tmp_path)


@pytest.mark.parametrize(("name", "count", "size"), [("a.py", 6, 10), ("a.md", 1, 70_000)])
def test_many_texts_are_not_left_out_for_larger_records(tmp_path, name, count, size):
    save(tmp_path, "rows.jsonl", '{"text": "%s"}\n' % ("a" * 3 * count * size))
    for number in range(count):
        save(tmp_path, f"{number}/{name}", "b" * size)
    assert f"`**/*.jsonl` or `**/*{name[1:]}`" in refusal(tmp_path)
    assert read(f"{tmp_path}/**/*{name[1:]}").texts == ["b" * size] * count


def test_a_file_beside_its_compressed_copy_is_refused(tmp_path):
    save(tmp_path, "a.txt.gz", CODECS[".gz"](b"one"))
    save(tmp_path, "a.txt", "two")
    assert read(tmp_path).texts == ["one", "two"]
    save(tmp_path, "a.txt", "one")
    assert "`**/*.gz`" in refusal(tmp_path)
    assert read(f"{tmp_path}/**/*.gz").texts == ["one"]
